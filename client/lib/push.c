#include "client/lib/push.h"

#include <inttypes.h>

#include "base/util.h"
#include "client/lib/overlap.h"

/* Only a push that is sure to be taken goes without waiting, so a refusal comes from its own call. */
static bool is_routine(const struct session *session, const struct stream *stream,
                       const struct outgoing *push, const struct payload *payload)
{
    return stream->proven && push_shape(&push->request) == stream->accepted && payload->finite &&
           !push->waits && !session->options.synchronous;
}

static struct stray *find_stray(const struct stream *stream, const struct request *request,
                                const struct payload *payload)
{
    if (stream->stray_count == 0)
        return NULL;
    struct digest digest = {payload_digest(payload, request, true), 0};
    for (struct stray *stray = stream->strays; stray < stream->strays + stream->stray_count; stray++) {
        if (stray->digest.glance != digest.glance)
            continue;
        if (!digest.whole)
            digest.whole = payload_digest(payload, request, false);
        if (stray->digest.whole == digest.whole)
            return stray;
    }
    return NULL;
}

/* The daemon may have the push already, or may yet read it from its buffer. */
static void note_interruption(struct session *session, struct stream *stream, struct outgoing *push,
                              const struct payload *payload, bool is_new)
{
    const struct request *request = &push->request;
    if (payload->shared && payload->shared == session->loan)
        buffer_detach(session->loan);
    else if (payload->shared)
        payload->shared->busy = true;
    push->interrupted = true;
    if (!is_new)
        return;
    if (!payload_is_finite(payload)) {
        stream_note_refusal(stream, PARITY_ENONFINITE);
        return;
    }
    struct digest digest = {payload_digest(payload, request, true), payload_digest(payload, request, false)};
    stream->interrupted = (struct stray){request->sequence, request->samples, digest, push->total_samples};
}

/* A stray goes again under its old sequence number, so it is the daemon that finds it has it. */
static int send_and_wait(struct session *session, struct stream *stream, struct outgoing *push,
                         const struct payload *payload, struct error *err)
{
    struct request *request = &push->request;
    struct reply reply = {0};
    if (stream_reserve_stray(stream, err))
        return err->code;
    struct stray *stray = push->total_samples ? NULL : find_stray(stream, request, payload);
    bool is_new = !stray && !stream_is_rerunning(stream);
    request->sequence = stray ? stray->sequence : stream_next_sequence(stream);
    int code = session_exchange(session, request, &payload->cargo, reply_record(&reply, OP_PUSH), err);
    push->refused = code && session->link.fd >= 0;
    /* A refused number may be another client's, under the same name. */
    if (is_new && (!push->refused || code == PARITY_ENONFINITE))
        stream->sequence = request->sequence;
    if (push->refused)
        stream_note_refusal(stream, code);
    else if (code)
        note_interruption(session, stream, push, payload, is_new);
    if (code)
        return code;
    if (stray) {
        stream_claim(stream, stray, &reply);
    } else {
        stream_launch(stream, request->samples);
        stream_land(stream, request->samples, &reply);
    }
    stream->accepted = push_shape(request);
    stream->proven = !reply.duplicate;
    return PARITY_OK;
}

/* A request that was not sent whole has no effect, so a failure here leaves nothing in doubt. */
static int send_and_go(struct session *session, struct stream *stream, struct request *request,
                       const struct payload *payload, struct error *err)
{
    request->sequence = stream_next_sequence(stream);
    struct flight flight = {OP_PUSH, stream, payload->shared, request->samples};
    if (session_launch(session, request, &payload->cargo, flight, err))
        return err->code;
    stream->sequence = request->sequence;
    stream_launch(stream, request->samples);
    return PARITY_OK;
}

static int report_trouble(struct stream *stream, const struct outgoing *push, struct error *err)
{
    return push->leaves_trouble ? PARITY_OK : stream_report(stream, false, err);
}

/* The job's stream, brought up to date. NULL with an error, which may be the job's earlier trouble. */
static struct stream *begin(struct session *session, const struct outgoing *push, struct error *err)
{
    if (session->source[0] && fork_check(session->made_in, "a client with a named source was made",
                                         "connect in each process, with a name of its own", err))
        return NULL;
    struct stream *stream = session_open(session, push->request.job, err);
    if (!stream)
        return NULL;
    if (session->made_in != fork_generation() && !stream->record &&
        !(stream->record = family_join(session->family, stream->job, session->name, err)))
        return NULL;
    /* These must know first whether the job is still the one that they dealt with. */
    bool remembers = push->total_samples || stream->stray_count ||
                     stream->answer.verdict != PARITY_UNDECIDED || (stream->warmed && stream->held.pushes) ||
                     (stream->named && !stream->proven);
    if ((remembers || stream->doubt != DOUBT_NONE) && session_settle(session, stream, err))
        return NULL;
    return report_trouble(stream, push, err) ? NULL : stream;
}

static void warn_of_rounding(struct session *session, const struct request *request, const char *layer)
{
    bool named = request->layers != NULL;
    session->counters.coarse++;
    thread_warn(
        "job '%s': %s can no longer hold the steps of the running average%s%s%s, so rounding distorts its "
        "noise; push after more samples each time, or push each pass's own batch",
        request->job, request->half ? "a 16-bit float" : "float32", named ? " in layer '" : "",
        named ? layer : "", named ? "'" : "");
}

static int deliver(struct session *session, struct stream *stream, struct outgoing *push, struct error *err)
{
    struct request *request = &push->request;
    struct payload payload;
    request->layers = layers_are_plain(push->pixels.layers) ? NULL : push->pixels.layers;
    if (payload_prepare(session, push, &stream->totals, &payload, err) ||
        session_drain(session, PUSHES_IN_FLIGHT - 1, err))
        return err->code;
    bool routine = is_routine(session, stream, push, &payload) && !find_stray(stream, request, &payload);
    if ((!routine && session_drain(session, 0, err)) || report_trouble(stream, push, err))
        return err->code;

    copy_text(request->source, sizeof request->source, session_source(session));
    request->coarse |= payload.coarse != NULL;
    request->verify_resend = stream->named;
    request->buffer = payload.shared ? payload.shared - session->buffers : -1;
    request->has_question = stream->has_question && stream->answer.verdict == PARITY_UNDECIDED;
    request->paced = request->has_question && routine;
    if (request->has_question)
        request->question = stream->question;
    if (routine ? send_and_go(session, stream, request, &payload, err)
                : send_and_wait(session, stream, push, &payload, err))
        return err->code;
    session->counters.shared += payload.shared != NULL;
    if (payload.coarse)
        warn_of_rounding(session, request, payload.coarse);
    return PARITY_OK;
}

static int send_or_warm_up(struct session *session, struct stream *stream, struct outgoing *push,
                           struct error *err)
{
    if (stream->warmed < session->options.warmup) {
        stream->warmed++;
        session->counters.warmup++;
    } else if (deliver(session, stream, push, err)) {
        return err->code;
    }
    if (push_is_loan(session, push))
        session->loan = NULL;
    return PARITY_OK;
}

/* The daemon checks a rerun's pushes itself, and warm-up sends none. */
static bool may_be_resumed(const struct session *session, const struct stream *stream)
{
    return !stream->totals_known && !stream_is_rerunning(stream) && stream->warmed >= session->options.warmup;
}

/* The totals advance only when the daemon has said that it took their growth. This may be run twice, so it
 * works on a copy. */
static int send_growth(struct session *session, struct stream *stream, struct outgoing *given,
                       struct error *err)
{
    struct outgoing push = *given;
    struct totals *totals = &stream->totals;
    struct view views[PARITY_CHANNELS_MAX];
    if (totals->inherited)
        return fork_check(session->made_in, "this job's running total began",
                          "push only new samples, without cumulative or running", err);
    if (totals->counted ? totals_check(totals, &push.pixels, views, push.total_samples, err)
                        : totals_restart(totals, &push.pixels, err))
        return error_prefix(err, "job '%s'", stream->job);
    if (push.total_samples == totals->samples)
        return PARITY_OK;

    bool may_overlap = false;
    if (may_be_resumed(session, stream) && overlap_check(session, &push, &may_overlap, err))
        return err->code;

    push.request.samples = push.total_samples - totals->samples;
    push.request.seconds = totals_seconds_since(totals, given->request.seconds);
    int code = send_or_warm_up(session, stream, &push, err);
    given->refused = push.refused;
    given->interrupted |= push.interrupted;
    if (push.interrupted) {
        totals_record(&push.pixels, totals->interrupted);
        totals->interrupted_seconds = given->request.seconds;
    }
    if (may_overlap && (!code || push.interrupted))
        overlap_warn(&push);
    stream->totals_known |= !code || push.interrupted;
    if (code)
        return code;
    totals_record(&push.pixels, totals->values);
    totals->samples = push.total_samples;
    totals->seconds = given->request.seconds;
    totals->counted = true;
    return PARITY_OK;
}

static int push_action(struct session *session, void *context, struct error *err)
{
    struct outgoing *push = context;
    struct stream *stream = begin(session, push, err);
    if (!stream)
        return err->code;
    return (push->total_samples ? send_growth : send_or_warm_up)(session, stream, push, err);
}

int push_run(parity_client *client, struct outgoing *push)
{
    return client_run(client, push_action, push);
}

int outgoing_init(struct outgoing *push, const parity_batch *batch, struct error *err)
{
    struct request *request = &push->request;
    *push = (struct outgoing){
        .pixels = {batch->layout.width, batch->layout.height, 1, sizeof(float), &plain_layers},
        .total_samples = batch->running ? batch->spp : 0,
        .waits = batch->running != 0};
    if (job_request(request, OP_PUSH, batch->job, err) ||
        check_picture_size(batch->layout.width, batch->layout.height, err) ||
        check_seconds(batch->seconds, err))
        return err->code;
    if (batch->spp == 0 || batch->spp > LIMIT_SPP)
        return error_set(err, PARITY_EINVAL, "a push has 1 to 2^40 samples per pixel, not %" PRIu64,
                         batch->spp);
    if (batch->pair_index >= LIMIT_PAIR_INDEX)
        return error_set(err, PARITY_ELIMIT, "a pair index must be below %u", LIMIT_PAIR_INDEX);
    request->width = batch->layout.width;
    request->height = batch->layout.height;
    request->samples = batch->spp;
    request->pair_index = MAX(batch->pair_index, -1);
    request->lossy = batch->lossy != 0;
    request->half = batch->half != 0;
    request->coarse = batch->coarse != 0;
    request->counted = batch->counted || batch->running;
    request->seconds = batch->seconds;
    if (batch->colour_id && check_colour_id(batch->colour_id, err))
        return err->code;
    copy_text(request->colour_id, sizeof request->colour_id, batch->colour_id ? batch->colour_id : "");
    if (batch->chromaticities) {
        request->chromaticity_count = COUNT_OF(request->chromaticities);
        memcpy(request->chromaticities, batch->chromaticities, sizeof request->chromaticities);
    }
    return PARITY_OK;
}

int batch_read(parity_batch *ours, const parity_batch *theirs, struct error *err)
{
    *ours = (parity_batch)PARITY_BATCH_INIT;
    return sized_read(ours, sizeof *ours, theirs, SIZE_THROUGH(parity_batch, lossy), err);
}

int outgoing_sums_init(struct outgoing *push, const parity_sums *sums, struct error *err)
{
    if (sums->precision > PARITY_FLOAT64)
        return error_set(err, PARITY_EINVAL, "precision must be PARITY_FLOAT32 or PARITY_FLOAT64");
    parity_batch common = {
        sizeof common,           sums->job,   sums->layout, sums->samples,    sums->pair_index,
        sums->chromaticities,    sums->lossy, sums->half,   sums->cumulative, .colour_id = sums->colour_id,
        .seconds = sums->seconds};
    if (outgoing_init(push, &common, err))
        return err->code;
    push->pixels.parts = 2;
    push->pixels.value_bytes = precision_bytes(sums->precision);
    push->request.kind = PARITY_SUMS;
    push->request.precision = sums->cumulative ? PARITY_FLOAT64 : sums->precision;
    return PARITY_OK;
}
