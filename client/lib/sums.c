/* Pushes of sums. Running totals become increments here, against a copy of the last ones pushed, so the
 * daemon keeps no picture for each source. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "client/lib/push.h"

/* Writes both planes in double, less `before` if that is not NULL. */
static bool widen_planes(const struct outgoing *push, const double *before, double *into)
{
    bool finite = true;
    size_t at = 0;
    for (const struct plane *plane = push->planes; plane < push->planes + 2; plane++) {
        for (uint32_t y = 0; y < plane->layout.height; y++) {
            const void *row = plane_row(plane, y);
            for (size_t x = 0; x < plane->layout.width; x++) {
                for (size_t c = 0, i = x * plane->layout.channels; c < 3; c++, i++, at++) {
                    double value = plane->value_bytes == sizeof(double) ? ((const double *)row)[i]
                                                                        : ((const float *)row)[i];
                    into[at] = before ? value - before[at] : value;
                    finite &= isfinite(value) != 0;
                }
            }
        }
    }
    return finite;
}

static bool pack_growth(const struct outgoing *push, const struct stream *stream, void *into)
{
    return widen_planes(push, stream->total_samples ? stream->totals : NULL, into);
}

static int push_growth_action(parity_client *client, void *context, struct error *err)
{
    struct outgoing push = *(const struct outgoing *)context;
    struct request *request = &push.request;
    struct stream *stream;
    uint64_t total = request->samples;
    if (stream_open(client, request->job, &stream, err))
        return err->code;
    if (stream->total_samples &&
        (request->width != stream->total_width || request->height != stream->total_height))
        return error_set(
            err, PARITY_EMISMATCH, "job '%s': the sizes differ: its totals were %ux%u, but these are %ux%u",
            request->job, stream->total_width, stream->total_height, request->width, request->height);
    if (total < stream->total_samples)
        return error_set(err, PARITY_EINVAL,
                         "job '%s': cumulative sums fell from %" PRIu64 " samples to %" PRIu64
                         "; after a restart, drop the job or use a new client",
                         request->job, stream->total_samples, total);
    if (total == stream->total_samples)
        return PARITY_OK;

    request->samples -= stream->total_samples;
    request->precision = PARITY_FLOAT64;
    push.pack = pack_growth;
    if (stream->total_samples == 0) {
        free(stream->totals);
        if (!(stream->totals = malloc(push_bytes(request))))
            return error_no_memory(err);
    }
    if (push_send(client, stream, &push, err))
        return err->code;
    widen_planes(&push, NULL, stream->totals);
    stream->total_samples = total;
    stream->total_width = request->width;
    stream->total_height = request->height;
    return PARITY_OK;
}

int parity_push_sums(parity_client *client, const parity_sums *sums, const void *sum, const void *sum_sq)
{
    struct error *err = thread_error();
    parity_sums ours = PARITY_SUMS_INIT;
    if (sized_read(&ours, sizeof ours, sums, SIZE_THROUGH(parity_sums, lossy), err))
        return err->code;
    if (ours.precision > PARITY_FLOAT64)
        return error_set(err, PARITY_EINVAL, "precision must be PARITY_FLOAT32 or PARITY_FLOAT64");

    struct outgoing push;
    size_t value_bytes = ours.precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
    parity_batch common = {sizeof common,       ours.job,   ours.layout, ours.samples, ours.pair_index,
                           ours.chromaticities, ours.lossy, ours.half};
    if (outgoing_init(&push, &common, err) ||
        plane_init(&push.planes[0], sum, &ours.layout, value_bytes, err) ||
        plane_init(&push.planes[1], sum_sq, &ours.layout, value_bytes, err))
        return err->code;
    push.request.kind = PARITY_SUMS;
    push.request.precision = ours.precision;
    return client_run(client, ours.cumulative ? push_growth_action : push_action, &push);
}
