#include "daemon/http/snapshot.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"

#define HEAD_BYTES ((size_t)LIMIT_REPLY_BYTES) /* room for the JSON, before the floats */
#define HEAD_BYTES_PER_LAYER ((size_t)2 << 10)
#define REST_FACTOR 19 /* times as long as the snapshot held its jobs */
#define LONGEST_REST_SECONDS 5.0
#define UNSENT_SHARE 16 /* replies on their way may hold one part in so many of the memory limit */

struct snapshot {
    struct task task;
    struct http *http;
    struct MHD_Connection *connection;
    const struct snapshot_type *type;
    parity_question question;
    char ref[PARITY_NAME_MAX + 1], test[PARITY_NAME_MAX + 1];
    const char *layers[PARITY_CHANNELS_MAX]; /* the names are the request's, and last as long */
    TAILQ_ENTRY(snapshot) entry;

    struct snapshot_size size;
    size_t head_bytes;
    char tag[48];
    double seconds; /* for which it held its jobs */
    char *body;     /* in the task's scratch buffer */
    size_t body_bytes;
};

static struct snapshot *snapshot_of(struct task *task)
{
    return CONTAINER_OF(task, struct snapshot, task);
}

/* An ETag: revisions are never reused, even by a restarted daemon. */
static void make_tag(struct snapshot *snapshot)
{
    const struct job_table *jobs = &snapshot->http->server->jobs;
    const struct job *test = job_find(jobs, snapshot->test), *ref = job_find(jobs, snapshot->ref);
    snprintf(snapshot->tag, sizeof snapshot->tag, "\"%" PRIx64 "-%" PRIx64 "\"", test ? test->revision : 0,
             ref ? ref->revision : 0);
}

static size_t workspace_offset(const struct snapshot *snapshot)
{
    return snapshot->head_bytes + divide_up(snapshot->size.floats, 2) * sizeof(double);
}

static int plan(struct task *task, struct error *err)
{
    (void)err;
    struct snapshot *snapshot = snapshot_of(task);
    make_tag(snapshot);
    snapshot->size = snapshot->type->measure(&snapshot->question, &task->job->status);
    snapshot->head_bytes = HEAD_BYTES + HEAD_BYTES_PER_LAYER * task->job->status.layers;
    task->scratch_bytes = workspace_offset(snapshot) + snapshot->size.workspace_bytes;
    return PARITY_OK;
}

/* Puts the JSON's line just before the floats. */
static int add_head(struct snapshot *snapshot, char *scratch, const json_t *head, struct error *err)
{
    size_t length = head ? json_dumpb(head, scratch, snapshot->head_bytes, JSON_COMPACT) : 0;
    if (length == 0 || length >= snapshot->head_bytes)
        return error_no_memory(err);
    size_t padded = divide_up(length + 1, sizeof(float)) * sizeof(float);
    snapshot->body = memmove(scratch + snapshot->head_bytes - padded, scratch, length);
    memset(snapshot->body + length, ' ', padded - length);
    snapshot->body[padded - 1] = '\n';
    snapshot->body_bytes = padded + snapshot->size.floats * sizeof(float);
    return PARITY_OK;
}

static int run(struct task *task, struct error *err)
{
    struct snapshot *snapshot = snapshot_of(task);
    char *scratch = task->scratch->memory;
    json_t *head = NULL;
    double start = clock_monotonic();
    int code = snapshot->type->take(task, &snapshot->question, (float *)(scratch + snapshot->head_bytes),
                                    scratch + workspace_offset(snapshot), &head, err);
    if (!code)
        code = add_head(snapshot, scratch, head, err);
    json_decref(head);
    snapshot->seconds = clock_monotonic() - start;
    return code;
}

static void done(struct task *task)
{
    struct snapshot *snapshot = snapshot_of(task);
    struct http *http = snapshot->http;
    http->taking = false;
    http->rest_until = clock_monotonic() + MIN(REST_FACTOR * snapshot->seconds, LONGEST_REST_SECONDS);
    http->unsent_bytes += task->scratch ? task->scratch->bytes : 0;
    MHD_resume_connection(snapshot->connection);
    http_wake(http);
}

double snapshots_advance(struct http *http)
{
    static const struct task_type snapshot_task = {
        .needs_pixels = true, .keeps_scratch = true, .plan = plan, .run = run, .done = done};
    struct server *server = http->server;
    struct snapshot *next = TAILQ_FIRST(&http->waiting);
    if (!next || http->taking || server->stopping ||
        http->unsent_bytes > server->config.memory_limit / UNSENT_SHARE)
        return INFINITY;
    double rest = http->rest_until - clock_monotonic();
    if (rest > 0)
        return rest;
    TAILQ_REMOVE(&http->waiting, next, entry);
    http->taking = true;
    task_submit(server, &next->task, &snapshot_task, next->test, next->question.ref);
    return INFINITY;
}

void snapshots_abandon(struct http *http)
{
    for (struct snapshot *snapshot; (snapshot = TAILQ_FIRST(&http->waiting));) {
        TAILQ_REMOVE(&http->waiting, snapshot, entry);
        error_format(&snapshot->task.err, PARITY_ECONNECT, "parityd is stopping");
        MHD_resume_connection(snapshot->connection);
    }
}

static enum MHD_Result send_tagged(const struct exchange *exchange, unsigned status)
{
    struct snapshot *snapshot = *exchange->state;
    /* The body lasts until the request is completed, when the snapshot is destroyed. */
    struct MHD_Response *response =
        MHD_create_response_from_buffer(snapshot->body_bytes, snapshot->body, MHD_RESPMEM_PERSISTENT);
    if (response)
        MHD_add_response_header(response, MHD_HTTP_HEADER_ETAG, snapshot->tag);
    return reply_send(exchange, status, reply_prepare(response, "application/octet-stream"));
}

enum MHD_Result snapshot_start(const struct exchange *exchange, const struct snapshot_type *type,
                               const parity_question *question)
{
    struct error err;
    if (check_job_name(question->test, &err) || (question->ref && check_job_name(question->ref, &err)))
        return reply_error(exchange, &err);
    struct snapshot *snapshot = malloc(sizeof *snapshot);
    if (!snapshot)
        return MHD_NO;
    *snapshot = (struct snapshot){
        .http = exchange->http, .connection = exchange->connection, .type = type, .question = *question};
    *exchange->state = snapshot;
    copy_text(snapshot->test, sizeof snapshot->test, question->test);
    copy_text(snapshot->ref, sizeof snapshot->ref, question->ref ? question->ref : "");
    snapshot->question.test = snapshot->test;
    snapshot->question.ref = question->ref ? snapshot->ref : NULL;
    for (uint32_t i = 0; i < question->layer_count; i++)
        snapshot->layers[i] = question->layers[i];
    snapshot->question.layers = snapshot->layers;

    make_tag(snapshot);
    const char *known =
        MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_IF_NONE_MATCH);
    if (known && strcmp(known, snapshot->tag) == 0)
        return send_tagged(exchange, MHD_HTTP_NOT_MODIFIED);
    TAILQ_INSERT_TAIL(&exchange->http->waiting, snapshot, entry);
    MHD_suspend_connection(exchange->connection);
    return MHD_YES;
}

enum MHD_Result snapshot_reply(const struct exchange *exchange)
{
    const struct snapshot *snapshot = *exchange->state;
    return snapshot->task.err.code ? reply_error(exchange, &snapshot->task.err)
                                   : send_tagged(exchange, MHD_HTTP_OK);
}

void snapshot_destroy(struct snapshot *snapshot)
{
    struct buffer *scratch = snapshot->task.scratch;
    snapshot->http->unsent_bytes -= scratch ? scratch->bytes : 0;
    buffer_give(snapshot->http->server, scratch);
    free(snapshot);
}
