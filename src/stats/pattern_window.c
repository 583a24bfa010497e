#include "stats/pattern_window.h"

#include "stats/bounds.h"
#include "stats/rounding.h"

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

/* A pixel that has met no firefly does not show how far off it is, but the picture as a whole does. A lamp
 * counts no more than an average block. */
static double relative_variance(const struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    double average = 0, total = 0, weights = 0;
    for (size_t block = 0; block < grid->blocks; block++)
        average += grey_of(plane->blocks.magnitude + 3 * block) / (double)grid->blocks;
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

bool pattern_sides_init(struct pattern_sides *sides, const struct hearing *hearing)
{
    *sides = (struct pattern_sides){hearing, .folds = FOLDS, .samples = INFINITY};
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
        sides->samples = samples > 0 ? MIN(sides->samples, samples) : sides->samples;
    }
    for (size_t i = 0; i < sides->folds; i++)
        total += sides->weights[i] = spread[i] > 0 ? 1 / spread[i] : 1;
    for (size_t i = 0; i < sides->folds; i++)
        sides->weights[i] /= total;
    return true;
}

/* The lattice's column or row for a place in the window. */
static uint32_t clamped(uint32_t first, size_t place, uint32_t count)
{
    return (uint32_t)MIN(MAX(first + place, WINDOW_MARGIN) - WINDOW_MARGIN, count - 1);
}

static void read_fold(const struct window *window, const struct lattice *lattice, const float *fold,
                      double *restrict into)
{
    size_t before = WINDOW_MARGIN - MIN(window->rect.x, WINDOW_MARGIN),
           first = clamped(window->rect.x, 0, lattice->columns);
    size_t run = MIN(window->pitch - before, lattice->columns - first);
    for (size_t y = 0; y < window->count / window->pitch; y++, into += window->pitch) {
        const float *row =
            fold + (size_t)clamped(window->rect.y, y, lattice->rows) * lattice->columns + first;
        for (size_t x = 0; x < before; x++)
            into[x] = row[0];
        for (size_t x = 0; x < run; x++)
            into[before + x] = row[x];
        for (size_t x = before + run; x < window->pitch; x++)
            into[x] = row[run - 1];
    }
}

static void add_scaled(double *restrict into, const double *restrict values, double scale, size_t count)
{
    for (size_t i = 0; i < count; i++)
        into[i] += scale * values[i];
}

static void add_side(struct window *window, const struct pattern_sides *sides, enum side side)
{
    const struct pattern_side *found = &sides->sides[side];
    double sign = side == SIDE_TEST ? 1 : -1, *values = window->inner;
    for (size_t i = 0; i < (found->fold_count ? found->fold_count : sides->folds); i++) {
        size_t fold = i % sides->folds;
        double share = 1, weight = sides->weights[fold];
        if (found->fold_count) {
            share = (double)found->plane->job->fold_samples[found->folds[i]] / found->samples[fold];
            read_fold(window, &found->plane->job->grid.lattice, found->plane->folds[found->folds[i]], values);
            add_scaled(window->mean[side], values, share * weight, window->count);
        }
        const double *added = found->fold_count ? values : window->mean[side];
        add_scaled(window->difference[fold], added, sign * share, window->count);
        add_scaled(window->middle[fold % GROUPS], added, share * weight / 2, window->count);
    }
}

static void plane_get_pixel(const struct plane *plane, uint32_t x, uint32_t y, double mean[3], double m2[3])
{
    struct tile room;
    const struct tile *tile =
        plane_block(plane, cell_at(plane->job->grid.levels, x / BLOCK_SIDE, y / BLOCK_SIDE), &room);
    size_t i = y % BLOCK_SIDE * TILE_LANES + x % BLOCK_SIDE * 3;
    memcpy(mean, tile->mean + i, 3 * sizeof *mean);
    memcpy(m2, tile->m2 + i, 3 * sizeof *m2);
}

static void read_still(struct window *window, const struct pattern_sides *sides, enum side side, size_t i,
                       struct lattice_place place)
{
    const struct pattern_side *still = &sides->sides[side];
    double mean[3], m2[3];
    if (!still->plane) {
        window->mean[side][i] = grey_of(sides->hearing->question->expected);
        return;
    }
    plane_get_pixel(still->plane, place.x, place.y, mean, m2);
    double grey = window->mean[side][i] = grey_of(mean);
    window->still_variance[i] +=
        MAX(grey_of(m2) * still->variance_scale, still->least_relative_variance * grey * grey);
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
static size_t read_places(struct window *window, const struct pattern_sides *sides)
{
    const struct hearing *hearing = sides->hearing;
    const struct grid *grid = &hearing->test->job->grid;
    size_t selected = 0;
    for (size_t y = 0, i = 0; i < window->count; y++) {
        uint32_t row = clamped(window->rect.y, y, grid->lattice.rows);
        struct lattice_place last = {UINT32_MAX};
        double magnitude = 0;
        for (size_t x = 0; x < window->pitch; x++, i++) {
            struct lattice_place place =
                lattice_pixel(&grid->lattice, grid->width, grid->height,
                              clamped(window->rect.x, x, grid->lattice.columns), row);
            if (place.x / BLOCK_SIDE != last.x / BLOCK_SIDE)
                magnitude = floor_at(hearing, last = place);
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

static void set_floor(struct window *window, const struct hearing *hearing)
{
    const struct accumulator *ref = job_of(hearing->ref), *test = hearing->test->job;
    double least =
        MAX(hearing->question->abs_tolerance / hearing->result->tolerance, hearing->magnitude / 100);
    double constant = rounding_error(ref, 0) + rounding_error(test, 0);
    double share = rounding_error(ref, 1) + rounding_error(test, 1) - constant;
    for (size_t i = 0; i < window->count; i++) {
        double size = MAX(fabs(window->mean[SIDE_REF][i]), fabs(window->mean[SIDE_TEST][i]));
        size = MAX(size, window->floor[i]);
        window->floor[i] = BOUNDS_FLOOR * MAX(size, least) + share * size + constant;
    }
}

static void mark_inside(struct window *window, const struct lattice *lattice)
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

bool window_load(struct window *window, const struct pattern_sides *sides, parity_rect rect)
{
    window->rect = rect;
    window->pitch = rect.width + 2 * WINDOW_MARGIN;
    window->count = window->pitch * (rect.height + 2 * WINDOW_MARGIN);
    size_t bytes = window->count * sizeof(double);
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
    set_floor(window, sides->hearing);
    mark_inside(window, &sides->hearing->test->job->grid.lattice);
    return true;
}
