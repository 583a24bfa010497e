#include "client/lib/session.h"

#include <stdatomic.h>

#include "base/clock.h"
#include "base/util.h"
#include "client/lib/forks.h"

#define DEFAULT_TIMEOUT_MS 30000

int session_init(struct session *session, const parity_options *options, struct error *err)
{
    session->options = *options;
    session->made_in = fork_generation();
    session->link.fd = -1;
    session->link.timeout_ms = options->timeout_ms ? options->timeout_ms : DEFAULT_TIMEOUT_MS;
    if (options->source && check_source_name(options->source, err))
        return err->code;
    copy_text(session->source, sizeof session->source, options->source ? options->source : "");
    return socket_address(options->socket, false, &session->link.address, err);
}

void session_finish(struct session *session)
{
    link_finish(&session->link);
    family_destroy(session->family);
    for (size_t i = 0; i < PUSHES_IN_FLIGHT; i++)
        buffer_finish(&session->buffers[i]);
    for (struct stream *stream = session->streams, *next; stream; stream = next) {
        next = stream->next;
        stream_destroy(stream);
    }
}

void session_expect_child(struct session *session)
{
    if (!session->family && session->made_in == fork_generation())
        session->family = family_create();
}

struct family *session_children(const struct session *session)
{
    return session->made_in == fork_generation() ? session->family : NULL;
}

void session_leave_parent(struct session *session)
{
    link_close(&session->link);
    if (session->loan)
        buffer_detach(session->loan);
}

void session_inherit(struct session *session, bool torn)
{
    if (torn) {
        session->link.out = (msgpack_sbuffer){0};
        session->link.pool = (struct object_pool){0};
    }
    for (struct buffer *buffer = session->buffers; buffer < session->buffers + PUSHES_IN_FLIGHT; buffer++) {
        if (buffer == session->loan)
            continue;
        if (torn)
            buffer->memory = NULL;
        buffer_finish(buffer);
    }
    for (struct stream *stream = session->streams; stream; stream = stream->next)
        stream_inherit(stream, torn);
    session->name[0] = '\0';
    session->flight_count = 0;
    session->has_connected = false;
    session->counters = (parity_counters){0};
    /* A worker often ends without closing, so no later call could tell it of a refusal. */
    session->options.synchronous = true;
}

const char *session_source(const struct session *session)
{
    return session->source[0] ? session->source : session->name;
}

struct stream *session_find(struct session *session, const char *job)
{
    if (session->recent && strcmp(session->recent->job, job) == 0)
        return session->recent;
    for (struct stream *stream = session->streams; stream; stream = stream->next)
        if (strcmp(stream->job, job) == 0)
            return session->recent = stream;
    return NULL;
}

struct stream *session_open(struct session *session, const char *job, struct error *err)
{
    struct stream *stream = session_find(session, job);
    if (stream)
        return stream;
    if (!(stream = stream_create(job, session->source[0], &session->counters))) {
        error_no_memory(err);
        return NULL;
    }
    stream->next = session->streams;
    atomic_signal_fence(memory_order_release); /* another thread's fork must find the list whole */
    return session->streams = stream;
}

int session_launch(struct session *session, const struct request *request, const struct cargo *cargo,
                   struct flight flight, struct error *err)
{
    if (link_send(&session->link, request, cargo, err))
        return err->code;
    if (flight.buffer)
        flight.buffer->busy = true;
    session->flights[session->flight_count++] = flight;
    session->has_waited &= flight.op != OP_PUSH;
    return PARITY_OK;
}

static int land_oldest(struct session *session, struct error *err)
{
    struct reply reply = {0};
    struct flight flight = session->flights[0];
    int code = link_receive(&session->link, 0, reply_record(&reply, flight.op), err);
    if (session->link.fd < 0)
        return code;
    memmove(session->flights, session->flights + 1, --session->flight_count * sizeof flight);
    if (flight.buffer)
        flight.buffer->busy = false;
    if (flight.op == OP_PUSH && code)
        stream_land_refused(flight.stream, flight.samples, err);
    else if (flight.op == OP_PUSH)
        stream_land(flight.stream, flight.samples, &reply);
    else if (!code)
        stream_settle(flight.stream, &reply);
    return PARITY_OK;
}

int session_drain(struct session *session, size_t keep, struct error *err)
{
    while (session->flight_count > keep)
        if (land_oldest(session, err))
            return err->code;
    session->has_waited |= keep == 0;
    return PARITY_OK;
}

void session_collect(struct session *session, double seconds)
{
    struct error ignored; /* a broken link shows when it is next needed */
    double deadline = clock_monotonic() + seconds;
    while (session->flight_count > 0 && link_has_input(&session->link, deadline - clock_monotonic()))
        land_oldest(session, &ignored);
    /* The daemon never speaks unasked, so this is the end of the stream. */
    if (session->flight_count == 0 && link_has_input(&session->link, 0))
        link_close(&session->link);
}

int session_exchange(struct session *session, const struct request *request, const struct cargo *cargo,
                     struct record body, struct error *err)
{
    if (session_drain(session, 0, err) || link_send(&session->link, request, cargo, err))
        return err->code;
    return link_receive(&session->link, request->timeout_ms, body, err);
}

int session_request(struct session *session, const struct request *request, const struct cargo *cargo,
                    struct record body, struct error *err)
{
    const char *jobs[] = {request->job, request->other, request->question.test, request->question.ref};
    if (session_drain(session, 0, err))
        return err->code;
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        if (jobs[i][0] && stream_report(session_find(session, jobs[i]), false, err))
            return err->code;
    return session_exchange(session, request, cargo, body, err);
}

int job_request(struct request *request, enum operation op, const char *job, struct error *err)
{
    request_init(request, op);
    if (check_job_name(job, err))
        return err->code;
    copy_text(request->job, sizeof request->job, job);
    return PARITY_OK;
}

static void source_request(struct request *request, const char *job, const char *source, const char *other)
{
    request_init(request, OP_SOURCE);
    copy_text(request->job, sizeof request->job, job);
    copy_text(request->source, sizeof request->source, source);
    copy_text(request->other, sizeof request->other, other);
}

/* With its question, if `catches_up` and the last answer was deferred. */
static void stream_request(struct request *request, const struct session *session,
                           const struct stream *stream, bool catches_up)
{
    source_request(request, stream->job, session_source(session), stream->question.ref);
    request->has_question = catches_up && stream->answer.deferred;
    if (request->has_question)
        request->question = stream->question;
}

static int settle(struct session *session, struct stream *stream, bool catches_up, struct error *err)
{
    struct request request;
    struct reply reply = {0};
    stream_request(&request, session, stream, catches_up);
    if (session_exchange(session, &request, NULL, reply_record(&reply, OP_SOURCE), err))
        return err->code;
    stream_settle(stream, &reply);
    return PARITY_OK;
}

int session_settle(struct session *session, struct stream *stream, struct error *err)
{
    return settle(session, stream, false, err);
}

int session_catch_up(struct session *session, struct stream *stream, struct error *err)
{
    if (session_drain(session, 0, err))
        return err->code;
    return stream && stream->answer.deferred ? settle(session, stream, true, err) : PARITY_OK;
}

void session_glance(struct session *session, struct stream *stream, double seconds)
{
    struct error ignored;
    struct request request;
    double deadline = clock_monotonic() + seconds;
    session_collect(session, seconds);
    if (session->link.fd < 0) {
        uint32_t usual = session->link.timeout_ms;
        session->link.timeout_ms = MIN(usual, (uint32_t)(1000 * seconds));
        session_connect(session, &ignored);
        session->link.timeout_ms = usual;
    } else if (session->flight_count == 0) {
        stream_request(&request, session, stream, true);
        request.paced = !session->has_waited;
        session_launch(session, &request, NULL, (struct flight){OP_SOURCE, stream}, &ignored);
        session_collect(session, deadline - clock_monotonic());
    }
}

/* One job's refusal must not keep the client from the others. It stays in doubt, to be asked about again. */
static int settle_doubts(struct session *session, bool defer_refusals, struct error *err)
{
    for (struct stream *stream = session->streams; stream; stream = stream->next) {
        if (stream->doubt == DOUBT_NONE || session_settle(session, stream, err) == PARITY_OK)
            continue;
        if (session->link.fd < 0)
            return err->code;
        if (defer_refusals)
            stream_defer(stream, err);
    }
    return PARITY_OK;
}

int session_settle_all(struct session *session, struct error *err)
{
    if (session_drain(session, 0, err) || settle_doubts(session, true, err))
        return err->code;
    for (struct stream *stream = session->streams; stream; stream = stream->next)
        if (session_catch_up(session, stream, err) && session->link.fd < 0)
            return err->code;
    return PARITY_OK;
}

static int settle_child(struct session *session, struct child_record *record, struct error *err)
{
    struct request request;
    struct reply kept = {0};
    struct tally held = {record->pushes, record->samples};
    source_request(&request, record->job, record->source, "");
    if (session_exchange(session, &request, NULL, reply_record(&kept, OP_SOURCE), err))
        return err->code;
    if (kept.source_pushes >= held.pushes)
        return PARITY_OK;
    struct stream *stream = session_open(session, record->job, err);
    if (!stream)
        return err->code;
    stream_note_loss(stream, (struct tally){held.pushes - kept.source_pushes,
                                            held.samples - MIN(held.samples, kept.source_samples)});
    /* So that it is reported once. A child that has pushed since knows better. */
    if (atomic_compare_exchange_strong(&record->pushes, &held.pushes, kept.source_pushes))
        record->samples = kept.source_samples;
    return PARITY_OK;
}

static int settle_children(struct session *session, struct error *err)
{
    struct family *family = session_children(session);
    for (struct child_record *record = NULL; (record = family_next_unflushed(family, record));)
        if (settle_child(session, record, err) && session->link.fd < 0)
            return err->code;
    return PARITY_OK;
}

static int greet(struct session *session, struct error *err)
{
    struct request request;
    struct reply reply = {0};
    request_init(&request, OP_HELLO);
    request.version = PROTOCOL_VERSION;
    /* The daemon closes this session's older connection, so nothing can still arrive from it. */
    copy_text(request.session, sizeof request.session, session->name);
    int code = session_exchange(session, &request, NULL, reply_record(&reply, OP_HELLO), err);
    session->link.version = reply.version;
    if (code)
        link_close(&session->link);
    return code;
}

int session_connect(struct session *session, struct error *err)
{
    /* The daemon may still be reading these for the old connection. It keeps its own mapping. */
    for (struct buffer *buffer = session->buffers; buffer < session->buffers + PUSHES_IN_FLIGHT; buffer++) {
        if (buffer->busy)
            buffer_finish(buffer);
        buffer->shared = false;
    }
    for (struct stream *stream = session->streams; stream; stream = stream->next)
        stream_note_reconnection(stream);
    session->flight_count = 0;
    session->sharing_refused = false;

    if ((!session->name[0] && random_name(session->name, err)) || link_open(&session->link, err) ||
        greet(session, err))
        return err->code;
    session->counters.reconnects += session->has_connected;
    session->has_connected = true;
    return settle_doubts(session, false, err) ? err->code : settle_children(session, err);
}
