/* A client's life: connecting, reconnecting, and keeping account of what the daemon has of its pushes. */
#include "client/lib/client.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/util.h"

#define DEFAULT_TIMEOUT_MS 30000

struct error *thread_error(void)
{
    static _Thread_local struct error err;
    return &err;
}

const char *parity_last_error(void)
{
    return thread_error()->message;
}

const char *parity_error_name(int code)
{
    return error_name(code);
}

const char *parity_version(void)
{
    return PARITY_VERSION;
}

int sized_check(const void *theirs, size_t least, struct error *err)
{
    if (!theirs || *(const size_t *)theirs < least)
        return error_set(err, PARITY_EINVAL, "a struct is NULL or its size is not set; set it to its sizeof");
    return PARITY_OK;
}

int sized_read(void *ours, size_t our_size, const void *theirs, size_t least, struct error *err)
{
    if (sized_check(theirs, least, err))
        return err->code;
    memcpy(ours, theirs, MIN(our_size, *(const size_t *)theirs));
    return PARITY_OK;
}

void sized_write(void *theirs, const void *ours, size_t our_size)
{
    size_t size = *(size_t *)theirs;
    memcpy(theirs, ours, MIN(size, our_size));
    *(size_t *)theirs = size;
}

struct stream *stream_find(parity_client *client, const char *job)
{
    struct stream **place = &client->streams;
    while (*place && strcmp((*place)->job, job) != 0)
        place = &(*place)->next;
    struct stream *stream = *place;
    if (stream) {
        *place = stream->next;
        stream->next = client->streams;
        client->streams = stream;
    }
    return stream;
}

int stream_open(parity_client *client, const char *job, struct stream **stream, struct error *err)
{
    if ((*stream = stream_find(client, job)))
        return PARITY_OK;
    if (!(*stream = calloc(1, sizeof **stream)))
        return error_no_memory(err);
    copy_text((*stream)->job, sizeof(*stream)->job, job);
    (*stream)->answer.verdict = PARITY_UNDECIDED;
    (*stream)->next = client->streams;
    client->streams = *stream;
    return PARITY_OK;
}

void stream_forget_pushes(struct stream *stream)
{
    if (!stream)
        return;
    free(stream->totals);
    stream->totals = NULL;
    stream->pushes = stream->samples = stream->total_samples = 0;
    stream->proven = false;
    stream->answer = (struct answer){.verdict = PARITY_UNDECIDED};
}

void stream_note_reply(parity_client *client, struct stream *stream, const struct reply *reply)
{
    client->counters.duplicates += reply->duplicate != 0;
    if (reply->has_answer && stream->answer.verdict == PARITY_UNDECIDED)
        stream->answer = reply->answer;
}

void stream_reconcile(parity_client *client, struct stream *stream, const struct reply *kept)
{
    uint64_t pushes = stream->pushes - MIN(stream->pushes, kept->source_pushes);
    uint64_t samples = stream->samples - MIN(stream->samples, kept->source_samples);
    if (pushes == 0 && samples == 0)
        return;
    stream->pushes -= pushes;
    stream->samples -= samples;
    client->counters.pushes -= pushes;
    client->counters.lost_pushes += pushes;
    client->counters.lost_samples += samples;
    error_format(&client->deferred, PARITY_ELOST,
                 "job '%s': parityd did not keep %" PRIu64 " unflushed pushes (%" PRIu64
                 " samples per pixel) from this client; it has %" PRIu64 ", and pushing can go on",
                 stream->job, pushes, samples, stream->pushes);
}

/* Reads the reply to the oldest push in flight. Its refusal is deferred; a broken link is returned. */
static int land_flight(parity_client *client, struct error *err)
{
    struct reply reply = {0};
    struct flight flight = client->flights[0];
    int code = link_receive(&client->link, 0, reply_record(&reply, OP_PUSH), err);
    if (client->link.fd < 0)
        return code;
    memmove(client->flights, client->flights + 1, --client->flight_count * sizeof flight);
    if (flight.buffer)
        flight.buffer->busy = false;
    if (code == PARITY_OK) {
        stream_note_reply(client, flight.stream, &reply);
        return PARITY_OK;
    }
    flight.stream->pushes--;
    flight.stream->samples -= flight.samples;
    flight.stream->proven = false;
    client->counters.pushes--;
    if (!client->deferred.code)
        error_format(&client->deferred, code, "an earlier push was refused: %s", err->message);
    return PARITY_OK;
}

static int take_deferred(parity_client *client, struct error *err)
{
    if (!client->deferred.code)
        return PARITY_OK;
    *err = client->deferred;
    client->deferred.code = PARITY_OK;
    return err->code;
}

int client_drain(parity_client *client, size_t keep, struct error *err)
{
    while (client->flight_count > keep)
        if (land_flight(client, err))
            return err->code;
    return take_deferred(client, err);
}

void client_collect(parity_client *client)
{
    struct error ignored; /* a broken link shows at the next call */
    while (client->flight_count > 0 && link_has_input(&client->link))
        land_flight(client, &ignored);
}

static int exchange(parity_client *client, const struct request *request, const struct cargo *cargo,
                    struct record body, struct error *err)
{
    if (link_send(&client->link, request, cargo, err))
        return err->code;
    return link_receive(&client->link, request->timeout_ms, body, err);
}

int client_exchange(parity_client *client, const struct request *request, const struct cargo *cargo,
                    struct record body, struct error *err)
{
    return client_drain(client, 0, err) ? err->code : exchange(client, request, cargo, body, err);
}

int job_request(struct request *request, enum operation op, const char *job, struct error *err)
{
    request_init(request, op);
    if (check_job_name(job, err))
        return err->code;
    copy_text(request->job, sizeof request->job, job);
    return PARITY_OK;
}

static int greet(parity_client *client, struct error *err)
{
    struct request request;
    struct reply reply = {0};
    request_init(&request, OP_HELLO);
    request.version = PROTOCOL_VERSION;
    /* The daemon closes this session's older connection, so nothing can still arrive from it. */
    copy_text(request.session, sizeof request.session, client->session);
    return exchange(client, &request, NULL, reply_record(&reply, OP_HELLO), err);
}

static int learn_what_was_kept(parity_client *client, struct stream *stream, struct error *err)
{
    struct request request;
    struct reply reply = {0};
    stream->proven = false;
    if (stream->pushes == 0)
        return PARITY_OK;
    job_request(&request, OP_SOURCE, stream->job, err);
    copy_text(request.source, sizeof request.source, client->source);
    if (exchange(client, &request, NULL, reply_record(&reply, OP_SOURCE), err))
        return err->code;
    stream_reconcile(client, stream, &reply);
    return PARITY_OK;
}

static int open_session(parity_client *client, struct error *err)
{
    /* The daemon may still be reading these for the old connection. It keeps its own mapping. */
    for (struct buffer *buffer = client->buffers; buffer < client->buffers + PUSHES_IN_FLIGHT; buffer++) {
        if (buffer->busy)
            buffer_finish(buffer);
        buffer->shared = false;
    }
    client->unsettled |= client->flight_count > 0;
    client->flight_count = 0;
    client->sharing_refused = false;

    int code = link_open(&client->link, err) ? err->code : greet(client, err);
    for (struct stream *stream = client->streams; !code && stream; stream = stream->next)
        code = learn_what_was_kept(client, stream, err);
    if (code)
        link_close(&client->link);
    else
        client->unsettled = false;
    return code;
}

int client_run(parity_client *client, client_action action, void *context)
{
    struct error *err = thread_error();
    if (!client)
        return error_set(err, PARITY_EINVAL, "the client is NULL");
    pthread_mutex_lock(&client->lock);
    client_collect(client);
    int code = PARITY_ECONNECT;
    if (client->link.fd >= 0)
        code = take_deferred(client, err) ? err->code : action(client, context, err);
    if (code == PARITY_ECONNECT && client->link.fd < 0 && !(code = open_session(client, err))) {
        client->counters.reconnects++;
        code = take_deferred(client, err) ? err->code : action(client, context, err);
    }
    pthread_mutex_unlock(&client->lock);
    return code;
}

struct one_request {
    const struct request *request;
    const struct cargo *cargo;
    struct record body;
};

static int make_request(parity_client *client, void *context, struct error *err)
{
    const struct one_request *one = context;
    return client_exchange(client, one->request, one->cargo, one->body, err);
}

int client_request(parity_client *client, const struct request *request, const struct cargo *cargo,
                   struct record body)
{
    return client_run(client, make_request, &(struct one_request){request, cargo, body});
}

static void destroy(parity_client *client)
{
    link_close(&client->link);
    for (size_t i = 0; i < PUSHES_IN_FLIGHT; i++)
        buffer_finish(&client->buffers[i]);
    for (struct stream *stream = client->streams, *next; stream; stream = next) {
        next = stream->next;
        free(stream->totals);
        free(stream);
    }
    msgpack_sbuffer_destroy(&client->link.out);
    msgpack_zone_free(client->link.zone);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

static int configure(parity_client *client, const parity_options *given, struct error *err)
{
    parity_options *options = &client->options;
    *options = (parity_options)PARITY_OPTIONS_INIT;
    if ((given &&
         sized_read(options, sizeof *options, given, SIZE_THROUGH(parity_options, inline_only), err)) ||
        (options->source && check_source_name(options->source, err)) || random_name(client->session, err) ||
        socket_address(options->socket, false, &client->link.address, err))
        return err->code;
    copy_text(client->source, sizeof client->source, options->source ? options->source : client->session);
    client->link.timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    client->link.reader =
        (struct frame_reader){.map = client->reply_map, .capacity = sizeof client->reply_map};
    client->link.zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    return client->link.zone ? PARITY_OK : error_no_memory(err);
}

int parity_connect(const parity_options *options, parity_client **client)
{
    struct error *err = thread_error();
    if (!client)
        return error_set(err, PARITY_EINVAL, "the place for the client is NULL");
    *client = NULL;
    parity_client *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    pthread_mutex_init(&made->lock, NULL);
    made->link.fd = -1;
    if (configure(made, options, err) || open_session(made, err)) {
        destroy(made);
        return err->code;
    }
    *client = made;
    return PARITY_OK;
}

static int drain_all(parity_client *client, void *context, struct error *err)
{
    (void)context;
    return client_drain(client, 0, err);
}

int parity_sync(parity_client *client)
{
    return client_run(client, drain_all, NULL);
}

int parity_close(parity_client *client)
{
    if (!client)
        return PARITY_OK;
    int code = client->flight_count > 0 || client->unsettled ? parity_sync(client)
                                                             : take_deferred(client, thread_error());
    destroy(client);
    return code;
}

int parity_get_counters(parity_client *client, parity_counters *counters)
{
    struct error *err = thread_error();
    if (!client)
        return error_set(err, PARITY_EINVAL, "the client is NULL");
    if (sized_check(counters, SIZE_THROUGH(parity_counters, reconnects), err))
        return err->code;
    pthread_mutex_lock(&client->lock);
    sized_write(counters, &client->counters, sizeof client->counters);
    pthread_mutex_unlock(&client->lock);
    return PARITY_OK;
}
