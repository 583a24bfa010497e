#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/names.h"
#include "daemon/checkpoint.h"
#include "daemon/requests.h"
#include "daemon/state_directory.h"

int push_check(struct call *call, struct error *err)
{
    struct request *request = &call->request;
    const struct server *server = call->connection->server;
    if (check_source_name(request->source, err) || check_colour_id(request->colour_id, err) ||
        check_picture_size(request->width, request->height, err))
        return err->code;
    if (request->sequence == 0 || request->samples == 0 || request->samples > LIMIT_SPP)
        return error_set(err, PARITY_EINVAL, "a push needs a 'seq' of 1 or more, and 1 to 2^40 'samples'");
    if (request->kind == PARITY_BATCHES && request->precision != PARITY_FLOAT32)
        return error_set(err, PARITY_EINVAL, "a batch is float32; only sums may be float64");
    if (request->chromaticity_count % COUNT_OF(request->chromaticities))
        return error_set(err, PARITY_EINVAL, "'chromaticities' must hold eight numbers, or none");
    if (request->buffer >= LIMIT_SHARED_BUFFERS)
        return error_set(err, PARITY_EINVAL, "'buffer' must be from 0 to %u", LIMIT_SHARED_BUFFERS - 1);
    if (check_payload(call, request->buffer >= 0 ? 0 : push_bytes(request), err))
        return err->code;
    size_t bytes =
        accumulator_bytes_for(request->width, request->height, request->layers) + call->payload_bytes;
    if (bytes > server->config.memory_limit) {
        memory_refusal(server, bytes, err);
        return request->layers
                   ? error_prefix(err, "job '%s' at %ux%u with %u channels", request->job, request->width,
                                  request->height, layers_channels(request->layers))
                   : error_prefix(err, "job '%s' at %ux%u", request->job, request->width, request->height);
    }
    return PARITY_OK;
}

static void report_source(struct reply *reply, const struct source *source)
{
    reply->source_sequence = source->sequence;
    reply->source_pushes = source->pushes;
    reply->source_samples = source->samples;
}

static int plan_push(struct task *task, struct error *err)
{
    const struct push *push = &call_of(task)->push;
    const struct job *job = task->job;
    /* Refused before memory is found for it. */
    struct grid size = {.width = job->status.width, .height = job->status.height};
    uint8_t place[PARITY_CHANNELS_MAX];
    if ((job->exists && check_same_size("the job", &size, "this push", push->width, push->height, err)) ||
        (job->accumulator && layers_match("the job", job->accumulator->layers, "this push",
                                          layers_or_plain(push->layers), place, err)))
        return error_prefix(err, "job '%s'", job->status.job);
    task->growth = push_growth(job->accumulator, push) +
                   (job->exists ? 0 : accumulator_bytes_for(push->width, push->height, push->layers));
    return PARITY_OK;
}

static int run_pushes(struct task *task, struct error *err)
{
    struct job *job = task->job;
    struct call *calls[FOLD_TOGETHER] = {call_of(task)};
    struct push pushes[FOLD_TOGETHER] = {calls[0]->push};
    struct push_outcome outcomes[FOLD_TOGETHER];
    size_t count = 1 + task->follower_count;
    for (size_t i = 1; i < count; i++) {
        calls[i] = call_of(task->followers[i - 1]);
        pushes[i] = calls[i]->push;
    }
    if (!job->accumulator && accumulator_create(pushes->width, pushes->height, pushes->kind, pushes->layers,
                                                &job->accumulator, err))
        return err->code;

    accumulator_push(job->accumulator, pushes, count, task->server->threads, outcomes);
    for (size_t i = 0; i < count; i++) {
        int code = outcomes[i].err.code;
        calls[i]->outcome = outcomes[i];
        task->changed |= code == PARITY_ENONFINITE || (code == PARITY_OK && !outcomes[i].duplicate);
    }
    if (!job->exists && !task->changed) {
        accumulator_destroy(job->accumulator);
        job->accumulator = NULL;
    }
    return PARITY_OK;
}

/* A checkpoint that failed is logged, and tried again. */
static void refuse_once_saved(void *context, const struct error *err, bool durable)
{
    (void)err;
    (void)durable;
    struct call *call = context;
    call_finish(call, &call->outcome.err);
}

static void push_done(struct task *task)
{
    struct call *call = call_of(task);
    struct push_outcome *outcome = &call->outcome;
    if (task->err.code) {
        call_finish(call, &task->err);
    } else if (outcome->err.code) {
        error_format_prefix(&outcome->err, "job '%s'", call->request.job);
        call_release_input(call);
        /* No push is missing to show for it, so a crash would otherwise turn the job's fail into a pass. */
        if (outcome->err.code == PARITY_ENONFINITE && !task->job->nonfinite_saved)
            checkpoint_now(task->server, call->request.job, refuse_once_saved, call);
        else
            call_finish(call, &outcome->err);
    } else {
        call->reply.duplicate = outcome->duplicate;
        call->reply.batches = outcome->batches;
        call->reply.samples = outcome->samples;
        report_source(&call->reply, &outcome->source);
        call_release_input(call);
        answer_with_attached(call);
    }
}

void push_start(struct call *call)
{
    static const struct task_type push_task = {.creates = true,
                                               .needs_pixels = true,
                                               .joins = true,
                                               .plan = plan_push,
                                               .run = run_pushes,
                                               .done = push_done};
    const struct request *request = &call->request;
    const struct shared_buffer *shared =
        request->buffer >= 0 ? &call->connection->shared[request->buffer] : NULL;
    uint64_t bytes = push_bytes(request);
    if (request->buffer >= 0 && shared->bytes < bytes) {
        struct error err;
        error_format(&err, PARITY_EINVAL,
                     "shared buffer %" PRId64 " has %zu bytes, and this push takes %" PRIu64, request->buffer,
                     shared->bytes, bytes);
        call_finish(call, &err);
        return;
    }
    const char *pixels = request->buffer >= 0 ? shared->memory : call->payload->memory;
    call->push = (struct push){
        .source = request->source,
        .sequence = request->sequence,
        .width = request->width,
        .height = request->height,
        .kind = request->kind,
        .precision = request->precision,
        .samples = request->samples,
        .pair_index = request->pair_index,
        .colour.known = request->chromaticity_count > 0,
        .lossy = request->lossy,
        .half = request->half,
        .coarse = request->coarse,
        .verify_resend = request->verify_resend,
        .time = clock_wall(),
        .values = pixels,
        .squares = request->kind == PARITY_SUMS ? pixels + bytes / 2 : NULL,
        .layers = request->layers,
        .seconds = isnan(request->seconds) ? 0 : request->seconds, /* nil */
        .counted = request->counted,
    };
    memcpy(call->push.colour.chromaticities, request->chromaticities, sizeof request->chromaticities);
    copy_text(call->push.colour.id, sizeof call->push.colour.id, request->colour_id);
    task_submit(call->connection->server, &call->task, &push_task, request->job, NULL);
}

/* A job on disk stays there: it may no longer fit, and its source must learn what was kept all the same. */
static int run_source(struct task *task, struct error *err)
{
    struct call *call = call_of(task);
    const struct accumulator *accumulator = task->job->accumulator;
    struct source source;
    if (accumulator)
        source = ledger_source(&accumulator->ledger, call->request.source);
    else if (state_directory_find_source(task->server, task->job, call->request.source, &source, err))
        return err->code;
    report_source(&call->reply, &source);
    return PARITY_OK;
}

/* A job that is gone, or was set aside as damaged, has kept nothing. */
static void source_done(struct task *task)
{
    struct call *call = call_of(task);
    call->reply.basis = jobs_basis(&task->server->jobs, call->request.job, call->request.other);
    if (task->err.code && task->job && task->job->exists)
        call_finish(call, &task->err);
    else
        answer_with_attached(call);
}

void source_start(struct call *call)
{
    static const struct task_type source_task = {.run = run_source, .done = source_done};
    task_submit(call->connection->server, &call->task, &source_task, call->request.job, NULL);
}
