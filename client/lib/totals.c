#include "client/lib/totals.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/averages.h"
#include "client/lib/packing.h"

static bool is_average(uint32_t parts)
{
    return parts == 1;
}

static size_t totals_bytes(const struct pixels *pixels)
{
    return pixels_values(pixels) * (is_average(pixels->parts) ? sizeof(float) : 2 * sizeof(double));
}

void totals_finish(struct totals *totals)
{
    free(totals->values);
    free(totals->interrupted);
    free(totals->layers);
    free(totals->noisy);
}

int totals_restart(struct totals *totals, const struct pixels *pixels, struct error *err)
{
    struct totals made = {.values = malloc(totals_bytes(pixels)),
                          .interrupted = malloc(totals_bytes(pixels)),
                          .width = pixels->width,
                          .height = pixels->height,
                          .parts = pixels->parts,
                          .layers = malloc(sizeof *made.layers),
                          .noisy = calloc(is_average(pixels->parts) ? pixels_values(pixels) : 1, 1)};
    if (!made.values || !made.interrupted || !made.layers || !made.noisy) {
        totals_finish(&made);
        return error_no_memory(err);
    }
    *made.layers = *pixels->layers;
    totals_finish(totals);
    *totals = made;
    return PARITY_OK;
}

static const char *name_of(uint32_t parts)
{
    return is_average(parts) ? "running average" : "cumulative sums";
}

int totals_check(struct totals *totals, struct pixels *pixels, struct view *views, uint64_t samples,
                 struct error *err)
{
    const char *name = name_of(totals->parts);
    if (pixels->parts != totals->parts)
        return error_set(err, PARITY_EMISMATCH, "a job takes one kind of push: its %s cannot go on as %s%s",
                         name, is_average(pixels->parts) ? "a " : "", name_of(pixels->parts));
    if (pixels->width != totals->width || pixels->height != totals->height)
        return error_set(err, PARITY_EMISMATCH,
                         "the sizes differ: its totals were %ux%u, but these are %ux%u", totals->width,
                         totals->height, pixels->width, pixels->height);
    if (pixels_reorder(pixels, views, "the job", totals->layers, "this push", err))
        return err->code;
    if (samples < totals->samples)
        return error_set(err, PARITY_EINVAL,
                         "the %s fell from %" PRIu64 " samples to %" PRIu64
                         "; after a restart, drop the job or use a new client",
                         name, totals->samples, samples);
    if (samples > totals->samples)
        return PARITY_OK;
    totals_record(pixels, totals->interrupted);
    if (memcmp(totals->interrupted, totals->values, totals_bytes(pixels)) == 0)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "the %s changed, but the count is still %" PRIu64
                     "; give the samples so far, not those of the last pass",
                     name, totals->samples);
}

struct widening {
    size_t value_bytes;
    const double *less; /* may be NULL */
    double *into;
    bool finite;
};

static void widen_run(const struct run *run, void *context)
{
    struct widening *widening = context;
    const double *less = widening->less ? widening->less + run->at : NULL;
    double *into = widening->into + run->at;
    bool wide = widening->value_bytes == sizeof(double);
    for (size_t i = 0; i < run->count; i++) {
        double value = wide ? ((const double *)run->values)[i] : ((const float *)run->values)[i];
        into[i] = less ? value - less[i] : value;
    }
    widening->finite &= values_are_finite(into, run->count, sizeof *into);
}

static bool widen(const struct pixels *pixels, const double *less, double *into)
{
    struct widening widening = {pixels->value_bytes, less, into, true};
    pixels_visit(pixels, NULL, widen_run, &widening);
    return widening.finite;
}

double totals_seconds_since(const struct totals *totals, double seconds)
{
    return totals->samples && totals->seconds == 0 ? 0 : MAX(seconds - totals->seconds, 0);
}

void totals_record(const struct pixels *pixels, void *into)
{
    if (is_average(pixels->parts))
        pixels_pack(pixels, NULL, into);
    else
        widen(pixels, NULL, into);
}

/* Turns an average into the batch since the last, in place. Ids and the like are no averages, and stay. */
static const char *take_step(struct totals *totals, uint64_t samples, bool half, float *values)
{
    const char *coarse = NULL;
    const struct layers *layers = totals->layers;
    size_t at = 0;
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count; layer++) {
        size_t count = (size_t)layer->channels * totals->width * totals->height;
        struct average_step step = average_step(totals->samples, samples, half, &totals->was_fine);
        if (layer_is_mean(layer->name))
            average_step_take(&step, (const float *)totals->values + at, values + at, values + at,
                              totals->noisy + at, count);
        if (!coarse && average_step_is_coarse(&step))
            coarse = layer->name;
        at += count;
    }
    return coarse;
}

struct growth totals_growth(struct totals *totals, const struct pixels *pixels, uint64_t samples, bool half,
                            void *into)
{
    if (!is_average(pixels->parts))
        return (struct growth){widen(pixels, totals->counted ? totals->values : NULL, into)};
    struct growth growth = {pixels_pack(pixels, NULL, into)};
    if (growth.finite && totals->counted) {
        growth.coarse = take_step(totals, samples, half, into);
        growth.finite = values_are_finite(into, pixels_values(pixels), sizeof(float));
    }
    return growth;
}
