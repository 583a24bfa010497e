/* One pass over tiles, which skips those that are stored alike. Each row of tiles is a band with its own
 * tally, and the tallies are added in order, so threads do not change the sums. */
#include "golden/metrics.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/pages.h"
#include "base/util.h"
#include "golden/delta_e.h"
#include "golden/pixel_errors.h"
#include "golden/ssim.h"

struct tally {
    double ssim_loss, total_levels;
    float delta_e_squared, levels, alpha_levels; /* the largest of each */
    uint64_t changed;
    struct pixel_place worst, min, max;
    struct pixel_errors errors;
    uint64_t outliers;
};

struct workspace {
    struct tile expected, actual;
    struct ssim_scratch scratch;
};

struct comparison {
    struct tile_source expected, actual;
    enum vector_width vectors;
    const struct golden_rules *rules;
    bool judges_pixels; /* one by one, which is slow, and which most rules do not need */
    struct golden_marks marks;
    struct workspace *workspaces; /* one for each worker */
    struct tally *bands;
    size_t band_count;
    atomic_size_t next_band;
};

static const struct tally empty_tally = {.levels = -1, .min = {UINT32_MAX, UINT32_MAX}};

static inline void tally_add(struct tally *into, const struct tally *other)
{
    if (other->levels > into->levels) {
        into->levels = other->levels;
        into->worst = other->worst;
    }
    into->ssim_loss += other->ssim_loss;
    into->total_levels += other->total_levels;
    into->outliers += other->outliers;
    pixel_errors_raise(&into->errors, &other->errors);
    into->delta_e_squared = MAX(into->delta_e_squared, other->delta_e_squared);
    into->alpha_levels = MAX(into->alpha_levels, other->alpha_levels);
    into->changed += other->changed;
    into->min = (struct pixel_place){MIN(into->min.x, other->min.x), MIN(into->min.y, other->min.y)};
    into->max = (struct pixel_place){MAX(into->max.x, other->max.x), MAX(into->max.y, other->max.y)};
}

/* Floats that are not negative order as their bits do, and only a maximum of integers vectorises. */
static inline int32_t bits_of(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(int32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float levels_at(const struct row_differences *row, int at)
{
    return MAX(row->colour_levels[at], row->alpha_levels[at]);
}

/* Adds a row's first `count` pixels, which start at `first` in the picture and at `pad` in the tile. Returns
 * whether any has changed. */
static bool tally_row(struct tally *tally, const struct row_differences *row, int pad, int count,
                      struct pixel_place first)
{
    int32_t changed = 0, total = 0, levels = 0, alpha_levels = 0, delta_e_squared = 0;
    for (int at = pad; at < pad + count; at++) {
        int32_t is_changed = row->changed[at], kept = -is_changed;
        changed += is_changed;
        total += (int32_t)MIN(levels_at(row, at), WHITE_LEVEL);
        levels = MAX(levels, bits_of(levels_at(row, at)) & kept);
        alpha_levels = MAX(alpha_levels, bits_of(row->alpha_levels[at]) & kept);
        delta_e_squared = MAX(delta_e_squared, bits_of(row->delta_e_squared[at]) & kept);
    }
    if (!changed)
        return false;
    int left = pad, right = pad + count - 1, worst = pad;
    while (!row->changed[left])
        left++;
    while (!row->changed[right])
        right--;
    if (float_of(levels) > tally->levels)
        while (worst < right && (!row->changed[worst] || bits_of(levels_at(row, worst)) != levels))
            worst++;
    uint32_t x = first.x - pad;
    tally_add(tally, &(struct tally){0,
                                     total,
                                     float_of(delta_e_squared),
                                     float_of(levels),
                                     float_of(alpha_levels),
                                     changed,
                                     {x + worst, first.y},
                                     {x + left, first.y},
                                     {x + right, first.y}});
    return true;
}

static void mark_steps(const struct row_differences *row, int pad, int count, uint8_t *steps)
{
    for (int x = 0, at = pad; x < count; x++, at++) {
        if (row->changed[at])
            steps[x] = (uint8_t)MAX(1, MIN(ceilf(levels_at(row, at) / LEVELS_PER_STEP), UINT8_MAX));
    }
}

static bool is_outlier(const struct row_differences *row, int at, const struct pixel_errors *errors,
                       const double *limits)
{
    const double values[FIRST_ALLOWANCE_MEASURE] = {
        [MEASURE_DELTA_E] = sqrt((double)row->delta_e_squared[at]),
        [MEASURE_DIFF] = (double)levels_at(row, at) / LEVELS_PER_STEP,
        [MEASURE_ALPHA_DIFF] = (double)row->alpha_levels[at] / LEVELS_PER_STEP,
        [MEASURE_CHANGED] = 1,
        [MEASURE_ABS_ERROR] = errors->absolute,
        [MEASURE_REL_ERROR] = errors->relative,
    };
    for (enum golden_measure measure = FIRST_PIXEL_MEASURE; measure < FIRST_ALLOWANCE_MEASURE; measure++)
        if (breaks_limit(measure, values[measure], limits[measure]))
            return true;
    return false;
}

static void judge_pixels(const struct comparison *comparison, const struct row_differences *row, int pad,
                         int count, size_t first, struct tally *tally)
{
    const double *limits = comparison->rules->limits;
    for (int x = 0, at = pad; x < count; x++, at++) {
        if (!row->changed[at])
            continue;
        struct pixel_errors errors =
            pixel_errors_at(&comparison->expected, &comparison->actual, first + x, limits);
        bool outlier = is_outlier(row, at, &errors, limits);
        pixel_errors_raise(&tally->errors, &errors);
        tally->outliers += outlier;
        if (comparison->marks.outliers)
            comparison->marks.outliers[first + x] = outlier;
    }
}

static struct tally measure_tile(const struct comparison *comparison, struct workspace *work, int left,
                                 int top)
{
    const struct tile_source *source = &comparison->expected;
    struct tally tally = empty_tally;
    tile_load(&work->expected, source, left, top);
    tile_load(&work->actual, &comparison->actual, left, top);
    if (comparison->rules->rounds_halves)
        tile_undo_half_rounding(&work->actual, &work->expected);

    int width = (int)source->raster->width, height = (int)source->raster->height;
    int count = MIN(TILE_WIDTH, width - left);
    for (int y = top; y < MIN(top + TILE_HEIGHT, height); y++) {
        struct row_differences row;
        size_t first = (size_t)y * width + left;
        compare_row(&work->expected, &work->actual, y - top + source->pad_top, &row, comparison->vectors);
        if (!tally_row(&tally, &row, source->pad_left, count, (struct pixel_place){left, y}))
            continue;
        if (comparison->marks.steps)
            mark_steps(&row, source->pad_left, count, comparison->marks.steps + first);
        if (comparison->judges_pixels)
            judge_pixels(comparison, &row, source->pad_left, count, first, &tally);
    }

    int columns = MIN(TILE_WIDTH, source->width - (SSIM_WINDOW - 1) - left);
    int rows = MIN(TILE_HEIGHT, source->height - (SSIM_WINDOW - 1) - top);
    if (columns > 0 && rows > 0)
        tally.ssim_loss =
            ssim_loss(&work->expected, &work->actual, columns, rows, &work->scratch, comparison->vectors);
    return tally;
}

static void measure_bands(void *context, size_t worker)
{
    struct comparison *comparison = context;
    for (size_t band; (band = atomic_fetch_add(&comparison->next_band, 1)) < comparison->band_count;) {
        int top = (int)band * TILE_HEIGHT;
        comparison->bands[band] = empty_tally;
        for (int left = 0; left < comparison->expected.width; left += TILE_WIDTH) {
            if (tiles_stored_alike(&comparison->expected, &comparison->actual, left, top))
                continue;
            struct tally tile = measure_tile(comparison, &comparison->workspaces[worker], left, top);
            tally_add(&comparison->bands[band], &tile);
        }
    }
}

static void summarise(const struct comparison *comparison, struct golden_metrics *metrics)
{
    struct tally total = empty_tally;
    for (size_t band = 0; band < comparison->band_count; band++)
        tally_add(&total, &comparison->bands[band]);
    double windows = (double)(comparison->expected.width - (SSIM_WINDOW - 1)) *
                     (comparison->expected.height - (SSIM_WINDOW - 1));
    metrics->ssim = 1 - total.ssim_loss / (3 * windows);
    if (!total.changed)
        return;
    metrics->max_delta_e = sqrt((double)total.delta_e_squared);
    metrics->max_diff = (double)total.levels / LEVELS_PER_STEP;
    metrics->max_alpha_diff = (double)total.alpha_levels / LEVELS_PER_STEP;
    metrics->total_diff = total.total_levels / LEVELS_PER_STEP;
    metrics->max_abs_error = total.errors.absolute;
    metrics->max_rel_error = total.errors.relative;
    metrics->max_any_abs_error = total.errors.any_absolute;
    metrics->outliers = total.outliers;
    metrics->changed = total.changed;
    metrics->worst = total.worst;
    metrics->changed_min = total.min;
    metrics->changed_max = total.max;
}

static struct nonfinite_pixels find_nonfinite(const struct raster *raster, uint8_t *steps)
{
    struct nonfinite_pixels found = {0};
    const float *samples = raster->samples;
    size_t pixels = raster->type == SAMPLE_FLOAT ? (size_t)raster->width * raster->height : 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        bool finite = true;
        for (unsigned channel = 0; channel < raster->channels; channel++)
            finite &= isfinite(samples[pixel * raster->channels + channel]) != 0;
        if (finite)
            continue;
        if (found.count++ == 0)
            found.first = (struct pixel_place){pixel % raster->width, pixel / raster->width};
        if (steps)
            steps[pixel] = UINT8_MAX;
    }
    return found;
}

static bool needs_each_pixel(const double *limits)
{
    return !isnan(limits[MEASURE_ABS_ERROR]) || !isnan(limits[MEASURE_REL_ERROR]) ||
           !isnan(limits[MEASURE_OUTLIERS]) || !isnan(limits[MEASURE_HARD_ABS_ERROR]);
}

int golden_measure(const struct raster *expected, const struct raster *actual,
                   const struct golden_rules *rules, struct thread_pool *pool, enum vector_width vectors,
                   struct golden_metrics *metrics, struct golden_marks marks, struct error *err)
{
    *metrics =
        (struct golden_metrics){find_nonfinite(expected, marks.steps), find_nonfinite(actual, marks.steps)};
    if (!golden_is_finite(metrics))
        return PARITY_OK;

    struct comparison comparison = {.vectors = vectors,
                                    .rules = rules,
                                    .judges_pixels = needs_each_pixel(rules->limits),
                                    .marks = marks,
                                    .band_count = divide_up(expected->height, TILE_HEIGHT)};
    size_t workers = pool ? MIN(available_cpus(), comparison.band_count) : 1;
    comparison.workspaces = pages_allocate(workers * sizeof *comparison.workspaces);
    comparison.bands = calloc(comparison.band_count, sizeof *comparison.bands);
    int code = comparison.workspaces && comparison.bands
                   ? tile_source_init(&comparison.expected, expected, err)
                   : error_no_memory(err);
    if (!code && !(code = tile_source_init(&comparison.actual, actual, err))) {
        parallel_for(pool, workers, measure_bands, &comparison);
        summarise(&comparison, metrics);
    }
    tile_source_finish(&comparison.expected);
    tile_source_finish(&comparison.actual);
    pages_free(comparison.workspaces, workers * sizeof *comparison.workspaces);
    free(comparison.bands);
    return code;
}
