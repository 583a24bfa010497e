/* Looking at jobs, and managing them. */
#include <stdlib.h>

#include "base/util.h"
#include "client/lib/client.h"

/* A daemon from before layers does not speak of them. */
static void complete_status(parity_status *status)
{
    status->size = sizeof *status;
    if (status->layers == 0) {
        copy_text(status->layer, sizeof status->layer, PLAIN_LAYER);
        status->layers = plain_layers.count;
        status->channels = layers_channels(&plain_layers);
    }
}

int parity_get_status(parity_client *client, const char *job, parity_status *status)
{
    struct error *err = thread_error();
    struct request request;
    parity_status ours = {0};
    if (sized_check(status, SIZE_THROUGH(parity_status, idle_seconds), err) ||
        job_request(&request, OP_STATUS, job, err) ||
        client_request(client, &request, NULL, status_record(&ours)))
        return err->code;
    complete_status(&ours);
    sized_write(status, &ours, sizeof ours);
    return PARITY_OK;
}

int parity_list_jobs(parity_client *client, parity_job_visitor visit, void *context)
{
    struct error *err = thread_error();
    if (!visit)
        return error_set(err, PARITY_EINVAL, "the visitor is NULL");
    struct job_page *page = calloc(1, sizeof *page);
    if (!page)
        return error_no_memory(err);
    struct request request;
    request_init(&request, OP_LIST);
    int code;
    bool stopped = false;
    do {
        code = client_request(client, &request, NULL, page_record(page));
        for (uint32_t i = 0; !code && !stopped && i < page->count; i++) {
            complete_status(&page->jobs[i]);
            copy_text(request.after, sizeof request.after, page->jobs[i].job);
            stopped = visit(&page->jobs[i], context) != 0;
        }
    } while (!code && !stopped && page->more && page->count > 0);
    free(page);
    return code;
}

int parity_wait(parity_client *client, const char *job, const char *other, uint32_t timeout_ms,
                uint64_t *token)
{
    struct error *err = thread_error();
    struct request request;
    struct reply reply = {0};
    if (!token)
        return error_set(err, PARITY_EINVAL, "the token is NULL");
    if (job_request(&request, OP_WAIT, job, err) || (other && check_job_name(other, err)))
        return err->code;
    copy_text(request.other, sizeof request.other, other ? other : "");
    request.token = *token;
    request.timeout_ms = timeout_ms;
    if (client_request(client, &request, NULL, reply_record(&reply, OP_WAIT)))
        return err->code;
    *token = reply.token;
    return PARITY_OK;
}

/* Trouble with a job is of no more interest once it is gone, whoever dropped it. */
static int drop(struct session *session, void *context, struct error *err)
{
    const struct request *request = context;
    struct reply reply = {0};
    family_begin_flush(session_children(session), request->job);
    int code = session_exchange(session, request, NULL, reply_record(&reply, OP_DROP), err);
    if (code && code != PARITY_ENOJOB)
        return code;
    struct stream *stream = session_find(session, request->job);
    if (stream)
        stream_forget(stream);
    family_end_flush(session_children(session), request->job);
    return code;
}

int parity_drop(parity_client *client, const char *job)
{
    struct error *err = thread_error();
    struct request request;
    return job_request(&request, OP_DROP, job, err) ? err->code : client_run(client, drop, &request);
}

static int seal(struct session *session, void *context, struct error *err)
{
    const struct request *request = context;
    struct reply reply = {0};
    struct stream *stream = session_find(session, request->job);
    int code = session_request(session, request, NULL, reply_record(&reply, OP_SEAL), err);
    if (stream)
        stream->proven = false;
    return code;
}

int parity_seal(parity_client *client, const char *job, int sealed)
{
    struct error *err = thread_error();
    struct request request;
    if (job_request(&request, OP_SEAL, job, err))
        return err->code;
    request.sealed = sealed != 0;
    return client_run(client, seal, &request);
}

/* `stream` may be NULL. One in doubt is settled first, or the flush would vouch for pushes that were lost. */
static int flush_job(struct session *session, const char *job, struct stream *stream, struct error *err)
{
    struct request request;
    struct reply reply = {0};
    if (job_request(&request, OP_FLUSH, job, err) ||
        (stream && stream->doubt != DOUBT_NONE && session_settle(session, stream, err)))
        return err->code;
    family_begin_flush(session_children(session), job);
    int code = session_exchange(session, &request, NULL, reply_record(&reply, OP_FLUSH), err);
    if (code && code != PARITY_ENOJOB)
        return code;
    family_end_flush(session_children(session), job);
    if (stream)
        stream->fed_by_children = false;
    if (stream && !code)
        stream->unflushed = false;
    return code ? code : session_catch_up(session, stream, err);
}

/* What there is goes to disk even when there is trouble to report. */
static int flush_one(struct session *session, void *job, struct error *err)
{
    struct stream *stream = session_find(session, job);
    int code = flush_job(session, job, stream, err);
    bool has_nothing_worse = code == PARITY_OK || code == PARITY_ENOJOB;
    return has_nothing_worse && stream_report(stream, false, err) ? err->code : code;
}

static int flush_all(struct session *session, void *context, struct error *err)
{
    (void)context;
    if (session_drain(session, 0, err))
        return err->code;
    struct family *family = session_children(session);
    for (struct child_record *record = NULL; (record = family_next_unflushed(family, record));) {
        struct stream *stream = session_open(session, record->job, err);
        if (!stream)
            return err->code;
        stream->fed_by_children = true;
    }
    for (struct stream *stream = session->streams; stream; stream = stream->next) {
        if ((stream->held.pushes == 0 && stream->doubt == DOUBT_NONE && !stream->fed_by_children) ||
            flush_job(session, stream->job, stream, err) == PARITY_OK)
            continue;
        if (session->link.fd < 0)
            return err->code;
        stream_defer(stream, err);
        if (err->code == PARITY_ENOJOB)
            stream_settle(stream, &(struct reply){0});
    }
    return stream_report(session->streams, true, err);
}

int parity_flush(parity_client *client, const char *job)
{
    return client_run(client, job ? flush_one : flush_all, (void *)job);
}

int parity_dashboard_url(parity_client *client, char *url, size_t capacity)
{
    struct error *err = thread_error();
    struct request request;
    struct reply reply = {0};
    request_init(&request, OP_DASHBOARD);
    if (client_request(client, &request, NULL, reply_record(&reply, OP_DASHBOARD)))
        return err->code;
    if (!url || strlen(reply.url) >= capacity)
        return error_set(err, PARITY_EINVAL, "the URL needs %zu bytes", strlen(reply.url) + 1);
    copy_text(url, capacity, reply.url);
    return PARITY_OK;
}
