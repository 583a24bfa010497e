/* Pushes of sums. Running totals become increments here, against a copy of the last ones pushed, so the
 * daemon keeps no picture for each source. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "client/lib/push.h"

static size_t totals_bytes(const struct request *request)
{
    return 6 * sizeof(double) * request->width * request->height;
}

/* Empty totals, for a job that holds none. */
static int restart_totals(struct totals *totals, const struct request *request, struct error *err)
{
    size_t bytes = totals_bytes(request);
    free(totals->values);
    free(totals->interrupted);
    *totals = (struct totals){malloc(bytes), malloc(bytes), 0, request->width, request->height};
    return totals->values && totals->interrupted ? PARITY_OK : error_no_memory(err);
}

static int check_growth(const struct totals *totals, const struct request *request, struct error *err)
{
    if (request->width != totals->width || request->height != totals->height)
        return error_set(err, PARITY_EMISMATCH,
                         "job '%s': the sizes differ: its totals were %ux%u, but these are %ux%u",
                         request->job, totals->width, totals->height, request->width, request->height);
    if (request->samples < totals->samples)
        return error_set(err, PARITY_EINVAL,
                         "job '%s': cumulative sums fell from %" PRIu64 " samples to %" PRIu64
                         "; after a restart, drop the job or use a new client",
                         request->job, totals->samples, request->samples);
    return PARITY_OK;
}

static int check_unchanged(struct totals *totals, const struct outgoing *push, struct error *err)
{
    views_widen(push->views, NULL, totals->interrupted);
    if (memcmp(totals->interrupted, totals->values, totals_bytes(&push->request)) == 0)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "job '%s': cumulative sums changed, but their count is still %" PRIu64
                     "; give the samples so far, not those of the last pass",
                     push->request.job, totals->samples);
}

/* The totals advance only when the daemon has said that it took their growth. */
static int push_growth_action(struct session *session, void *context, struct error *err)
{
    struct outgoing push = *(const struct outgoing *)context;
    push.total_samples = push.request.samples;
    push.waits = true;
    struct stream *stream = push_begin(session, &push, err);
    if (!stream)
        return err->code;
    struct totals *totals = &stream->totals;
    if (totals->inherited)
        return fork_check(session->made_in, "this job's running total of sums began",
                          "push only new samples, without cumulative", err);
    if (totals->counted ? check_growth(totals, &push.request, err)
                        : restart_totals(totals, &push.request, err))
        return err->code;
    if (push.total_samples == totals->samples)
        return check_unchanged(totals, &push, err);

    push.request.samples -= totals->samples;
    push.request.precision = PARITY_FLOAT64;
    push.less = totals->counted ? totals->values : NULL;
    int code = push_send(session, stream, &push, err);
    if (push.interrupted)
        views_widen(push.views, NULL, totals->interrupted);
    if (code)
        return code;
    views_widen(push.views, NULL, totals->values);
    totals->samples = push.total_samples;
    totals->counted = true;
    return PARITY_OK;
}

int outgoing_sums_init(struct outgoing *push, const parity_sums *sums, const void *sum, const void *sum_sq,
                       struct error *err)
{
    if (sums->precision > PARITY_FLOAT64)
        return error_set(err, PARITY_EINVAL, "precision must be PARITY_FLOAT32 or PARITY_FLOAT64");
    size_t value_bytes = sums->precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
    parity_batch common = {sizeof common,        sums->job,   sums->layout, sums->samples, sums->pair_index,
                           sums->chromaticities, sums->lossy, sums->half};
    if (outgoing_init(push, &common, err) ||
        view_init(&push->views[0], sum, &sums->layout, value_bytes, err) ||
        view_init(&push->views[1], sum_sq, &sums->layout, value_bytes, err))
        return err->code;
    push->request.kind = PARITY_SUMS;
    push->request.precision = sums->precision;
    return PARITY_OK;
}

int parity_push_sums(parity_client *client, const parity_sums *sums, const void *sum, const void *sum_sq)
{
    struct error *err = thread_error();
    parity_sums ours = PARITY_SUMS_INIT;
    struct outgoing push;
    if (sized_read(&ours, sizeof ours, sums, SIZE_THROUGH(parity_sums, lossy), err) ||
        outgoing_sums_init(&push, &ours, sum, sum_sq, err))
        return err->code;
    return client_run(client, ours.cumulative ? push_growth_action : push_action, &push);
}
