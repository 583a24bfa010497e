#include "stats/accumulator.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/names.h"
#include "base/pages.h"

#define CHROMATICITY_TOLERANCE 1e-3f /* writers round the same primaries differently */

/* The planes come first in one allocation, and the probes after them. */
static size_t storage_bytes(const struct grid *grid, const struct layers *layers)
{
    size_t bytes = (TRAIL_STEPS + ANCHORS) * trail_room(grid) * sizeof(double);
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count; layer++)
        for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS)
            bytes += plane_bytes(grid, plane_width(layer, first));
    return bytes;
}

/* The accumulator, its list of planes, and its layers unless they are plain. */
static size_t record_bytes(const struct layers *layers)
{
    return sizeof(struct accumulator) + layers_planes(layers) * sizeof(struct plane) +
           (layers_are_plain(layers) ? 0 : sizeof *layers);
}

static void copy_layer(struct layers *into, const struct layers *from, uint32_t index)
{
    uint32_t names = from->name_count ? from->items[index].channels : 0;
    memcpy(into->channel_names + into->name_count, from->channel_names + channels_before(from, index),
           names * sizeof *into->channel_names);
    into->name_count += names;
    into->items[into->count++] = from->items[index];
}

static const struct layers *with_main_first(struct layers *copy, const struct layers *layers)
{
    uint32_t main = layers_main(layers);
    copy_layer(copy, layers, main);
    for (uint32_t i = 0; i < layers->count; i++)
        if (i != main)
            copy_layer(copy, layers, i);
    return copy;
}

static void lay_out(struct accumulator *accumulator, char *storage)
{
    const struct grid *grid = &accumulator->grid;
    struct plane *plane = accumulator->planes;
    for (uint32_t index = 0; index < accumulator->layers->count; index++) {
        const struct layer *layer = &accumulator->layers->items[index];
        for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS, plane++) {
            *plane = (struct plane){accumulator, index, first, plane_width(layer, first)};
            plane_lay_out(plane, grid, storage);
            storage += plane_bytes(grid, plane->width);
        }
    }
    double *next = (double *)storage;
    for (size_t i = 0; i < TRAIL_STEPS; i++, next += trail_room(grid))
        accumulator->trail.probes[i] = next;
    for (size_t i = 0; i < ANCHORS; i++, next += trail_room(grid))
        accumulator->anchors.probes[i] = next;
}

int accumulator_create(uint32_t width, uint32_t height, parity_kind kind, const struct layers *layers,
                       struct accumulator **accumulator, struct error *err)
{
    layers = layers_or_plain(layers);
    if (check_picture_size(width, height, err) || layers_check(layers, err))
        return err->code;
    struct accumulator *made = calloc(1, record_bytes(layers));
    if (!made)
        return error_no_memory(err);
    grid_init(&made->grid, width, height);
    made->kind = kind;
    made->kernels = kernels_default();
    made->plane_count = layers_planes(layers);
    made->layers = layers_are_plain(layers)
                       ? &plain_layers
                       : with_main_first((struct layers *)(made->planes + made->plane_count), layers);
    char *storage = pages_allocate(storage_bytes(&made->grid, layers));
    if (!storage) {
        free(made);
        return error_set(err, PARITY_ENOMEM, "out of memory for a picture of %ux%u with %u channels", width,
                         height, layers_channels(layers));
    }
    lay_out(made, storage);
    *accumulator = made;
    return PARITY_OK;
}

void accumulator_destroy(struct accumulator *accumulator)
{
    if (!accumulator)
        return;
    pages_free(accumulator->planes->tiles, storage_bytes(&accumulator->grid, accumulator->layers));
    pairs_destroy(accumulator->pairs);
    ledger_finish(&accumulator->ledger);
    free(accumulator);
}

size_t accumulator_bytes_for(uint32_t width, uint32_t height, const struct layers *layers)
{
    struct grid grid;
    grid_init(&grid, width, height);
    layers = layers_or_plain(layers);
    return record_bytes(layers) + storage_bytes(&grid, layers);
}

size_t accumulator_bytes(const struct accumulator *accumulator)
{
    return record_bytes(accumulator->layers) + storage_bytes(&accumulator->grid, accumulator->layers) +
           ledger_bytes(&accumulator->ledger) +
           pairs_bytes(accumulator->pairs, accumulator_blocks(accumulator));
}

const struct plane *accumulator_layer(const struct accumulator *accumulator, uint32_t layer)
{
    const struct plane *plane = accumulator->planes;
    while (plane->layer != layer)
        plane++;
    return plane;
}

int check_same_size(const char *a_name, const struct grid *a, const char *b_name, uint32_t b_width,
                    uint32_t b_height, struct error *err)
{
    if (a->width == b_width && a->height == b_height)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, "the sizes differ: %s is %ux%u, but %s is %ux%u", a_name,
                     a->width, a->height, b_name, b_width, b_height);
}

void colour_adopt(struct colour_space *into, const struct colour_space *other)
{
    if (!into->known)
        memcpy(into->chromaticities, other->chromaticities, sizeof into->chromaticities);
    into->known |= other->known;
    if (!into->id[0])
        copy_text(into->id, sizeof into->id, other->id);
}

int check_same_colour(const char *a_name, const struct colour_space *a, const char *b_name,
                      const struct colour_space *b, struct error *err)
{
    static const char *const points[] = {"red", "green", "blue", "white"};
    if (!(a->known && b->known) && a->id[0] && b->id[0] && strcmp(a->id, b->id) != 0)
        return error_set(err, PARITY_EMISMATCH,
                         "the colour spaces differ: %s is %s, but %s is %s; convert both to one colour space",
                         a_name, a->id, b_name, b->id);
    for (size_t i = 0; a->known && b->known && i < 4; i++) {
        const float *p = a->chromaticities + 2 * i, *q = b->chromaticities + 2 * i;
        if (!(fabsf(p[0] - q[0]) <= CHROMATICITY_TOLERANCE && fabsf(p[1] - q[1]) <= CHROMATICITY_TOLERANCE))
            return error_set(err, PARITY_EMISMATCH,
                             "the chromaticities differ: %s has %s at (%.4g, %.4g), but %s at (%.4g, %.4g); "
                             "convert both to one colour space",
                             a_name, points[i], p[0], p[1], b_name, q[0], q[1]);
    }
    return PARITY_OK;
}

int check_same_kind(const char *a_name, parity_kind a, const char *b_name, parity_kind b, struct error *err)
{
    static const char *const kinds[] = {[PARITY_BATCHES] = "batches", [PARITY_SUMS] = "sums"};
    if (a == b)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, "a job takes one kind of push: %s holds %s, but %s holds %s",
                     a_name, kinds[a], b_name, kinds[b]);
}

uint64_t observation_count(parity_kind kind, const struct weights *weights)
{
    return kind == PARITY_SUMS ? weights->total : weights->count;
}

double pixel_dof(parity_kind kind, const struct weights *weights)
{
    return (double)(MAX(observation_count(kind, weights), 1) - 1);
}

double variance_scale(parity_kind kind, const struct weights *weights)
{
    uint64_t count = observation_count(kind, weights);
    return count < 2 ? NAN : 1 / ((double)(count - 1) * (double)weights->total);
}

double pixel_variance_scale(const struct accumulator *accumulator)
{
    return is_picture(accumulator) ? 1 : variance_scale(accumulator->kind, &accumulator->weights);
}

void plane_estimate_row(const struct plane *plane, uint32_t y, double *mean, double *variance)
{
    double scale = pixel_variance_scale(plane->job);
    plane_get_row(plane, y, mean, variance);
    for (size_t i = 0; variance && i < 3 * (size_t)plane->job->grid.width; i++)
        variance[i] = MAX(variance[i], 0) * scale;
}

struct spread_scales accumulator_spread(const struct accumulator *accumulator)
{
    const struct noise *noise = &accumulator->noise;
    return is_picture(accumulator) ? (struct spread_scales){1, 1, noise->dof, noise->looks}
                                   : spread_of_pushes(&accumulator->weights);
}

bool noise_is_possible(const struct noise *noise)
{
    return noise->origin == PARITY_NOISE_MEASURED ||
           (noise->origin <= PARITY_NOISE_NONE && noise->dof >= 1 && noise->dof <= (double)LIMIT_SAMPLES &&
            noise->looks >= 1 && noise->looks <= (double)LIMIT_SAMPLES);
}

int check_takes_samples(const char *name, const struct accumulator *accumulator, struct error *err)
{
    return is_picture(accumulator) ? error_set(err, PARITY_EMISMATCH,
                                               "%s is a finished picture, which takes no more samples", name)
                                   : PARITY_OK;
}

void accumulator_add_milestone(struct accumulator *accumulator, const struct weights *weights,
                               const struct band_report *totals, double time)
{
    const struct grid *grid = &accumulator->grid;
    double values = 3.0 * grid->width * grid->height;
    bool given = is_picture(accumulator);
    double error = sqrt(totals->m2 * (given ? 1 : variance_scale(accumulator->kind, weights)) / values);
    struct milestone milestone = {time, weights->count, weights->total,
                                  totals->magnitude > 0 ? error / (totals->magnitude / values) : error};
    for (size_t c = 0, whole = 3 * (grid->cells - 1); c < 3; c++) {
        milestone.mean[c] = accumulator->planes->cells.mean[whole + c];
        milestone.variance[c] =
            accumulator->planes->cells.m2[whole + c] * (given ? 1 : variance_scale(PARITY_BATCHES, weights));
    }
    ledger_add_milestone(&accumulator->ledger, &milestone);
}

void accumulator_status(const struct accumulator *accumulator, parity_status *status)
{
    static const struct milestone unknown = {.time = NAN, .noise = NAN, .mean = {NAN, NAN, NAN}};
    const struct ledger *ledger = &accumulator->ledger;
    const struct milestone *now =
        ledger->milestone_count ? &ledger->milestones[ledger->milestone_count - 1] : &unknown;
    *status = (parity_status){
        .size = sizeof *status,
        .width = accumulator->grid.width,
        .height = accumulator->grid.height,
        .kind = accumulator->kind,
        .sealed = accumulator->sealed,
        .batches = accumulator->weights.count,
        .samples = accumulator->weights.total,
        .sources = ledger->source_count,
        .nonfinite = accumulator->incidents.nonfinite,
        .repeated = accumulator->incidents.repeated,
        .torn = accumulator->incidents.torn,
        .mean = {now->mean[0], now->mean[1], now->mean[2]},
        .noise = now->noise,
        .convergence = ledger_convergence(ledger),
        .rate = ledger_rate(ledger),
        .last_push = now->time,
        .idle_seconds = NAN,
        .running_averages = looks_like_running_averages(accumulator),
        .layers = accumulator->layers->count,
        .channels = layers_channels(accumulator->layers),
        .timed = accumulator->effort.timed,
        .seconds = accumulator->effort.seconds,
    };
    copy_text(status->layer, sizeof status->layer, accumulator->layers->items->name);
}

/* The first milestone is never thinned out, and holds the time and the mean of the first push. */
uint64_t accumulator_identity(const struct accumulator *accumulator)
{
    const struct ledger *ledger = &accumulator->ledger;
    return XXH3_64bits_withSeed(ledger->milestones,
                                MIN(ledger->milestone_count, 1) * sizeof *ledger->milestones,
                                accumulator->incidents.nonfinite || accumulator->incidents.torn);
}
