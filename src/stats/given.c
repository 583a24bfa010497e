#include "stats/given.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define SOURCE "picture"
#define SPREAD_HEAD                                                                                          \
    2 /* its degrees of freedom and its looks, before each plane's variances and third cumulants */
#define PLENTY_OF_DOF 1e9     /* with infinity on both sides, Student's t would be NaN */
#define LARGEST_VARIANCE 1e78 /* of floats */

static double value_at(const struct given_picture *picture, const void *values, size_t i)
{
    return picture->precision == PARITY_FLOAT64 ? ((const double *)values)[i] : ((const float *)values)[i];
}

static int refuse_value(const struct plane *plane, bool is_mean, double value, uint32_t x, uint32_t y,
                        struct error *err)
{
    const struct layers *layers = plane->job->layers;
    bool named = layers->count > 1, negative = !is_mean && value < 0;
    return error_set(err, negative ? PARITY_EINVAL : PARITY_ENONFINITE, "the %s is %s at (%u, %u)%s%s",
                     is_mean ? "picture" : "variance", negative ? "negative" : "NaN or Inf", x, y,
                     named ? " in layer " : "", named ? layers->items[plane->layer].name : "");
}

/* `row` has room for a row of means and one of variances. */
static int set_pixels(struct plane *plane, const struct given_picture *picture, size_t first_channel,
                      double per_sample, double *row, struct error *err)
{
    size_t pixel = 0, start = first_channel * picture->width * picture->height;
    double *variances = row + 3 * (size_t)picture->width;
    for (uint32_t y = 0; y < picture->height; y++) {
        for (uint32_t x = 0; x < picture->width; x++, pixel++) {
            for (size_t c = 0, k = 3 * (size_t)x; c < 3; c++, k++) {
                size_t i = start + plane->width * pixel + MIN(c, plane->width - 1);
                double mean = value_at(picture, picture->mean, i);
                double variance = picture->variance ? value_at(picture, picture->variance, i) : 0;
                if (!(fabs(mean) <= FLT_MAX))
                    return refuse_value(plane, true, mean, x, y, err);
                /* A variance from E[x^2] - E[x]^2 in floats can round to just under zero. */
                if (!(variance >= -1e-3 * mean * mean && variance <= LARGEST_VARIANCE))
                    return refuse_value(plane, false, variance, x, y, err);
                row[k] = mean;
                variances[k] = MAX(variance, 0) * per_sample;
            }
        }
        plane_set_row(plane, y, row, variances);
    }
    plane_summarise(plane);
    return PARITY_OK;
}

/* As independent pixels give them, each with the skew of a gamma distribution. */
static void set_cells(struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    struct moments cells = plane->cells;
    for (size_t block = 0; block < grid->blocks; block++) {
        struct tile room;
        const struct tile *tile = plane_block(plane, block, &room);
        for (size_t i = 0; i < TILE_VALUES; i++) {
            double mean = tile->mean[i], variance = tile->m2[i];
            cells.mean[3 * block + i % 3] += mean;
            cells.m2[3 * block + i % 3] += variance;
            /* One sample alone cannot be more skewed than this. */
            cells.m3[3 * block + i % 3] += mean > 0 ? 2 * variance * MIN(variance / mean, sqrt(variance)) : 0;
        }
    }
    for (size_t i = 0; i < PLANE_ARRAYS; i++)
        grid_sum_up(grid, plane_values(plane, &plane_arrays[i]));
    for (const struct level *level = grid->levels; level < grid->levels + grid->level_count; level++) {
        for (uint32_t y = 0; y < level->rows; y++) {
            for (uint32_t x = 0; x < level->columns; x++) {
                double pixels = cell_pixels(grid, level, x, y);
                for (size_t c = 0, i = 3 * cell_at(level, x, y); c < 3; c++, i++) {
                    cells.mean[i] /= pixels;
                    cells.m2[i] /= pixels * pixels;
                    cells.m3[i] /= pixels * pixels * pixels;
                }
            }
        }
    }
}

static int set_spread(struct accumulator *job, struct plane *plane, const double *spread, struct error *err)
{
    size_t values = 3 * job->grid.cells;
    const double *variance = spread + SPREAD_HEAD + 2 * values * (plane->first / PLANE_CHANNELS),
                 *third = variance + values;
    job->noise = (struct noise){PARITY_NOISE_GIVEN, .has_spread = true, .dof = spread[0], .looks = spread[1]};
    bool possible = noise_is_possible(&job->noise);
    for (size_t i = 0; i < values; i++) {
        possible &=
            variance[i] >= 0 && variance[i] <= LARGEST_VARIANCE && fabs(third[i]) <= LARGEST_STORED_M3;
        plane->cells.m2[i] = variance[i];
        plane->cells.m3[i] = third[i];
    }
    return possible ? PARITY_OK : error_set(err, PARITY_EFORMAT, "its record of the cells' noise is damaged");
}

static int set_planes(struct accumulator *job, const struct given_picture *picture, struct error *err)
{
    const struct layers *layers = layers_or_plain(picture->layers);
    bool counted = picture->origin == PARITY_NOISE_PER_SAMPLE && picture->samples;
    uint8_t place[PARITY_CHANNELS_MAX];
    double *row = malloc(2 * (3 * sizeof *row) * picture->width);
    int code = row ? layers_match("", job->layers, "", layers, place, err) : error_no_memory(err);
    job->noise =
        (struct noise){counted ? PARITY_NOISE_GIVEN : picture->origin, .dof = PLENTY_OF_DOF, .looks = 1};
    for (struct plane *plane = job->planes; !code && plane < job->planes + job->plane_count; plane++) {
        code = set_pixels(plane, picture, channels_before(layers, place[plane->layer]) + plane->first,
                          counted ? 1 / (double)picture->samples : 1, row, err);
        set_cells(plane);
        if (!code && picture->spreads)
            code = set_spread(job, plane, picture->spreads[place[plane->layer]], err);
    }
    free(row);
    return code;
}

/* On the books it is one push. */
static void set_records(struct accumulator *job, const struct given_picture *picture)
{
    struct source *source = ledger_add_source(&job->ledger, SOURCE);
    struct band_report totals = {0};
    source->sequence = source->pushes = 1;
    source->samples = MAX(picture->samples, 1);
    weights_add(&job->weights, source->samples);
    job->colour = picture->colour;
    job->half = picture->half;
    job->incidents.lossy = picture->lossy;
    band_report_add(&totals, job->planes->blocks, job->grid.blocks);
    accumulator_add_milestone(job, &job->weights, &totals, NAN);
}

int accumulator_from_picture(const struct given_picture *picture, struct accumulator **accumulator,
                             struct error *err)
{
    struct accumulator *job = NULL;
    if (picture->samples > LIMIT_SAMPLES)
        return error_set(err, PARITY_ELIMIT, "a picture has at most 2^53 samples per pixel");
    if (accumulator_create(picture->width, picture->height, PARITY_BATCHES, picture->layers, &job, err) ||
        ledger_reserve_sources(&job->ledger, 1, err) || set_planes(job, picture, err)) {
        accumulator_destroy(job);
        return err->code;
    }
    set_records(job, picture);
    *accumulator = job;
    return PARITY_OK;
}

bool accumulator_has_spread(const struct accumulator *accumulator)
{
    return is_picture(accumulator) ? accumulator->noise.has_spread
                                   : accumulator->weights.count >= SEQUENTIAL_MIN_PUSHES;
}

size_t layer_spread_values(uint32_t width, uint32_t height, uint32_t channels)
{
    struct grid grid;
    grid_init(&grid, width, height);
    return SPREAD_HEAD + 2 * (3 * grid.cells) * divide_up(channels, PLANE_CHANNELS);
}

void layer_get_spread(const struct accumulator *accumulator, uint32_t layer, double *spread)
{
    struct spread_scales scales = accumulator_spread(accumulator);
    size_t values = 3 * accumulator->grid.cells;
    *spread++ = scales.dof;
    *spread++ = scales.looks;
    for (const struct plane *plane = accumulator_layer(accumulator, layer);
         plane < accumulator->planes + accumulator->plane_count && plane->layer == layer;
         plane++, spread += 2 * values) {
        for (size_t i = 0; i < values; i++) {
            spread[i] = plane->cells.m2[i] * scales.variance;
            spread[values + i] = plane->cells.m3[i] * scales.third;
        }
    }
}
