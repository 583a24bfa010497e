#include "stats/pattern_window.h"

#include <float.h>

#include "stats/bounds.h"
#include "stats/rounding.h"

#define HIDDEN_TOLERANCES 2
#define LEAST_FLOOR 1e-9 /* of the unit */

static bool lacks_folds(const struct hearing *hearing, enum side side, const struct pattern_side *found)
{
    const struct accumulator *job = job_of(found->plane);
    if (!job || is_picture(job))
        return false;
    bool few = found->fold_count == 0 && !(hearing->question->independent && job->root_weights.count);
    if (few || job->root_weights.count < job->weights.count)
        warn(hearing, (struct warning){CAVEAT_NO_FOLDS, side, {few, (double)job->root_weights.count}});
    return few;
}

static void find_folds(const struct hearing *hearing, enum side side, struct pattern_side *found)
{
    const struct plane *plane = plane_on(hearing, side), *other = plane_on(hearing, !side);
    *found = (struct pattern_side){plane};
    for (uint8_t fold = 0; plane && fold < FOLDS; fold++)
        if (plane->job->fold_samples[fold] && (!hearing->question->paired || other->job->fold_samples[fold]))
            found->folds[found->fold_count++] = fold;
    if (found->fold_count < LEAST_FOLDS)
        found->fold_count = 0;
}

static double mean_magnitude(const struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    double total = 0;
    for (size_t block = 0; block < grid->blocks; block++)
        total += grey_of(plane->blocks.magnitude + 3 * block);
    return total / grid->width / grid->height;
}

/* A pixel that has met no firefly does not show how far off it is, but the picture as a whole does. A lamp
 * counts no more than an average block. */
static double relative_variance(const struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    double average = mean_magnitude(plane) * BLOCK_SIDE * BLOCK_SIDE, total = 0, weights = 0;
    for (size_t block = 0; block < grid->blocks; block++) {
        double magnitude = grey_of(plane->blocks.magnitude + 3 * block), weight = MIN(magnitude, average);
        total += weight * ratio_or_zero(grey_of(plane->blocks.m2 + 3 * block),
                                        grey_of(plane->blocks.square + 3 * block));
        weights += weight;
    }
    return ratio_or_zero(total, weights);
}

static void set_still_noise(struct pattern_sides *sides, enum side side)
{
    struct pattern_side *still = &sides->sides[side];
    const struct plane *other = sides->sides[!side].plane;
    if (!still->plane || still->fold_count || side_is(still->plane, PARITY_NOISE_NONE))
        return;
    sides->noisy_still = true;
    sides->lent += lent_share(other, still->plane);
    still->variance_scale = pixel_variance_scale(still->plane->job) * own_noise_factor(still->plane, other);
    still->least_relative_variance = relative_variance(still->plane) * still->variance_scale;
}

static double unit_of(const struct hearing *hearing)
{
    double unit = hearing->ref ? mean_magnitude(hearing->ref) : fabs(grey_of(hearing->question->expected));
    return MAX(MAX(unit, mean_magnitude(hearing->test)), FLT_MIN);
}

bool pattern_sides_init(struct pattern_sides *sides, const struct hearing *hearing)
{
    *sides = (struct pattern_sides){hearing, .folds = FOLDS, .samples = INFINITY, .unit = unit_of(hearing)};
    sides->least_floor = BOUNDS_FLOOR * MAX(hearing->question->abs_tolerance / hearing->result->tolerance,
                                            hearing->magnitude / 100);
    bool lacking = false;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        struct pattern_side *found = &sides->sides[side];
        find_folds(hearing, side, found);
        lacking |= lacks_folds(hearing, side, found);
        sides->folds = found->fold_count ? MIN(sides->folds, found->fold_count) : sides->folds;
    }
    if (lacking)
        return false;

    double spread[FOLDS] = {0}, total = 0;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        struct pattern_side *found = &sides->sides[side];
        double samples = 0;
        set_still_noise(sides, side);
        for (size_t i = 0; i < found->fold_count; i++)
            found->samples[i % sides->folds] += (double)found->plane->job->fold_samples[found->folds[i]];
        for (size_t i = 0; found->fold_count && i < sides->folds; i++) {
            spread[i] += 1 / found->samples[i];
            samples += found->samples[i];
        }
        if (found->fold_count) {
            uint64_t pushes = found->plane->job->root_weights.count;
            sides->samples = MIN(sides->samples, samples);
            sides->pushes = sides->pushes ? MIN(sides->pushes, pushes) : pushes;
        }
    }
    for (size_t i = 0; i < sides->folds; i++)
        total += sides->weights[i] = spread[i] > 0 ? 1 / spread[i] : 1;
    for (size_t i = 0; i < sides->folds; i++)
        sides->weights[i] /= total;
    return true;
}

void warn_of_hidden_detail(const struct pattern_sides *sides)
{
    const struct hearing *hearing = sides->hearing;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        const struct plane *plane = plane_on(hearing, side), *other = plane_on(hearing, !side);
        double variance = side_is(plane, PARITY_NOISE_BORROWED)
                              ? sides->lent * relative_variance(other) * pixel_variance_scale(other->job)
                              : sides->sides[side].least_relative_variance;
        double hidden = STILL_SIGMAS * sqrt(variance);
        if (hidden > HIDDEN_TOLERANCES * hearing->result->tolerance && is_picture(plane->job))
            warn(hearing, (struct warning){CAVEAT_HIDDEN_DETAIL, side, {hidden}});
    }
}

/* The lattice's column or row for a place in the window. */
static uint32_t clamped(uint32_t first, size_t place, uint32_t count)
{
    return (uint32_t)MIN(MAX(first + place, WINDOW_MARGIN) - WINDOW_MARGIN, count - 1);
}

static void read_fold(const struct fold_window *window, const struct lattice *lattice, const float *fold,
                      float *restrict into)
{
    size_t before = WINDOW_MARGIN - MIN(window->rect.x, WINDOW_MARGIN),
           first = clamped(window->rect.x, 0, lattice->columns);
    size_t run = MIN(window->pitch - before, lattice->columns - first);
    for (size_t y = 0; y < window->rect.height + 2 * WINDOW_MARGIN; y++, into += window->pitch) {
        const float *row =
            fold + (size_t)clamped(window->rect.y, y, lattice->rows) * lattice->columns + first;
        for (size_t x = 0; x < before; x++)
            into[x] = row[0];
        memcpy(into + before, row, run * sizeof *row);
        for (size_t x = before + run; x < window->pitch; x++)
            into[x] = row[run - 1];
    }
}

/* Adds `share` of the values to one of the comparison's folds. */
static void add_to_fold(struct fold_window *window, const struct pattern_sides *sides, enum side side,
                        size_t fold, const float *restrict values, float share)
{
    float *restrict difference = window->difference[fold], *restrict middle = window->middle[fold % GROUPS],
                    *restrict mean = window->mean[side];
    float weight = (float)sides->weights[fold], sign = side == SIDE_TEST ? 1 : -1;
    for (size_t i = 0; i < window->count; i++) {
        float value = values[i] * share;
        difference[i] += sign * value;
        middle[i] += weight / 2 * value;
        mean[i] += weight * value;
    }
}

static void add_side(struct fold_window *window, const struct pattern_sides *sides, enum side side)
{
    const struct pattern_side *found = &sides->sides[side];
    for (size_t fold = 0; !found->fold_count && fold < sides->folds; fold++)
        add_to_fold(window, sides, side, fold, window->read[side], 1);
    for (size_t i = 0; i < found->fold_count; i++) {
        const struct accumulator *job = found->plane->job;
        double share = (double)job->fold_samples[found->folds[i]] / found->samples[i % sides->folds];
        read_fold(window, &job->grid.lattice, found->plane->folds[found->folds[i]], window->read[side]);
        add_to_fold(window, sides, side, i % sides->folds, window->read[side], (float)(share / sides->unit));
    }
}

static void read_still(struct fold_window *window, const struct pattern_sides *sides, enum side side,
                       size_t i, struct lattice_place place)
{
    const struct pattern_side *still = &sides->sides[side];
    struct pixel pixel = still->plane ? plane_pixel(still->plane, place.x, place.y) : (struct pixel){0};
    double grey = grey_of(still->plane ? pixel.mean : sides->hearing->question->expected);
    double size = MAX(fabs(grey), window->floor[i] * sides->unit);
    double variance =
        MAX(grey_of(pixel.m2) * still->variance_scale, still->least_relative_variance * size * size);
    window->read[side][i] = (float)(grey / sides->unit);
    window->still_variance[i] +=
        (float)MIN(variance / sides->unit / sides->unit, WINDOW_LARGEST * WINDOW_LARGEST);
}

/* By its block's brightness, since a pixel's grey can cancel to nothing. */
static double floor_at(const struct hearing *hearing, struct lattice_place place)
{
    const struct grid *grid = &hearing->test->job->grid;
    uint32_t x = place.x / BLOCK_SIDE, y = place.y / BLOCK_SIDE;
    double magnitude = 0;
    for (enum side side = hearing->ref ? SIDE_REF : SIDE_TEST; side <= SIDE_TEST; side++)
        magnitude = MAX(magnitude,
                        grey_of(plane_on(hearing, side)->blocks.magnitude + 3 * cell_at(grid->levels, x, y)));
    return magnitude / cell_pixels(grid, grid->levels, x, y);
}

/* What depends on a point's place in the picture. Returns how many are selected. */
static size_t read_places(struct fold_window *window, const struct pattern_sides *sides)
{
    const struct hearing *hearing = sides->hearing;
    const struct grid *grid = &hearing->test->job->grid;
    size_t selected = 0;
    for (size_t y = 0, i = 0; i < window->count; y++) {
        uint32_t row = clamped(window->rect.y, y, grid->lattice.rows);
        struct lattice_place last = {UINT32_MAX};
        float magnitude = 0;
        for (size_t x = 0; x < window->pitch; x++, i++) {
            struct lattice_place place =
                lattice_pixel(&grid->lattice, grid->width, grid->height,
                              clamped(window->rect.x, x, grid->lattice.columns), row);
            if (place.x / BLOCK_SIDE != last.x / BLOCK_SIDE)
                magnitude = (float)(floor_at(hearing, last = place) / sides->unit);
            window->floor[i] = magnitude;
            window->selected[i] = selection_has(hearing->selection, place.x, place.y);
            selected += window->selected[i] > 0;
            for (enum side side = SIDE_REF; side <= SIDE_TEST; side++)
                if (!sides->sides[side].fold_count)
                    read_still(window, sides, side, i, place);
        }
    }
    return selected;
}

static void set_floor(struct fold_window *window, const struct pattern_sides *sides)
{
    const struct hearing *hearing = sides->hearing;
    const struct accumulator *ref = job_of(hearing->ref), *test = hearing->test->job;
    double at_zero = rounding_error(ref, 0) + rounding_error(test, 0);
    float share = (float)(BOUNDS_FLOOR + rounding_error(ref, 1) + rounding_error(test, 1) - at_zero);
    float constant = (float)MIN((sides->least_floor + at_zero) / sides->unit + LEAST_FLOOR, WINDOW_LARGEST);
    for (size_t i = 0; i < window->count; i++) {
        float size = MAX(fabsf(window->mean[SIDE_REF][i]), fabsf(window->mean[SIDE_TEST][i]));
        window->floor[i] = share * MAX(size, window->floor[i]) + constant;
    }
}

static void mark_inside(struct fold_window *window, const struct lattice *lattice)
{
    parity_rect rect = window->rect;
    for (size_t y = 0, i = 0; i < window->count; y++) {
        for (size_t x = 0; x < window->pitch; x++, i++) {
            size_t column = rect.x + x - WINDOW_MARGIN, row = rect.y + y - WINDOW_MARGIN;
            window->selected[i] *= column - rect.x < rect.width && row - rect.y < rect.height;
            window->inner[i] =
                window->selected[i] *
                (MIN(column, row) >= 2 && column + 2 < lattice->columns && row + 2 < lattice->rows);
        }
    }
}

bool window_load(struct fold_window *window, const struct pattern_sides *sides, parity_rect rect)
{
    window->rect = rect;
    window->pitch = rect.width + 2 * WINDOW_MARGIN;
    window->count = window->pitch * (rect.height + 2 * WINDOW_MARGIN);
    size_t bytes = window->count * sizeof(float);
    for (size_t fold = 0; fold < sides->folds; fold++)
        memset(window->difference[fold], 0, bytes);
    for (size_t group = 0; group < GROUPS; group++)
        memset(window->middle[group], 0, bytes);
    memset(window->mean[SIDE_REF], 0, bytes);
    memset(window->mean[SIDE_TEST], 0, bytes);
    memset(window->still_variance, 0, bytes);
    size_t selected = read_places(window, sides);
    if (selected == 0)
        return false;
    add_side(window, sides, SIDE_REF);
    add_side(window, sides, SIDE_TEST);
    for (size_t fold = 0; selected < window->count && fold < sides->folds; fold++)
        for (size_t i = 0; i < window->count; i++)
            window->difference[fold][i] *= window->selected[i];
    set_floor(window, sides);
    mark_inside(window, &sides->hearing->test->job->grid.lattice);
    return true;
}
