/* Bright samples that were clamped.
 *
 * Cutting samples down to a level c loses light L, and about 2cL or more of each sample's variance. No sample
 * that is left exceeds c. So the lost variance over the lost light, which is the size of what was lost, is
 * several times the size of the rare samples that are left, which is their third cumulant over their
 * variance. Lost bounces take samples of every size, and give about 1. Paths that were switched off leave no
 * trace of their bright samples, and give hundreds. The skew that was lost must tell of samples of that size
 * too, which a quieter estimator's does not. */
#include "stats/cause_search.h"
#include "stats/estimate.h"
#include "stats/median.h"

#define LEAST_LOST_SIZE 3 /* over the size of the samples that are left */
#define MOST_LOST_SIZE 40
#define LEAST_LOST_SKEW 0.5 /* the size of the lost samples by their skew, over that by their variance */
#define BRIGHTER 0.05
#define MOST_LOSS 0.6
#define LEAST_SHARE 0.7
#define LAMP_NOISE 10 /* times the median: such a cell's noise is that of a lamp's edge */
#define SKEW_CELLS 96
#define BLOCK_SKEW_ERRORS 3 /* allowed for, as it is so noisy */
#define LEAST_CELLS 8

static double noise_left(const struct spot *cell, enum side clamped)
{
    return grey_of(cell->of[clamped].variance) * cell->pixels;
}

static double most_noise_left(const struct evidence *evidence, enum side clamped)
{
    size_t noisy = 0;
    for (size_t i = 0; i < evidence->cells.count; i++) {
        evidence->scratch[noisy] = noise_left(&evidence->cells.spots[i], clamped);
        noisy += evidence->scratch[noisy] > 0;
    }
    return noisy ? LAMP_NOISE * median(evidence->scratch, noisy) : 0;
}

double clamp_loss(const struct evidence *evidence, enum side clamped)
{
    const struct view *cells = &evidence->cells;
    double lost = 0, light = 0, error = 0, most_noise = most_noise_left(evidence, clamped);
    for (size_t c = 0; c < 3; c++) {
        double variance = 0;
        for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
            double pixels = cell->pixels, difference = spot_difference(cell, c),
                   noise = spot_noise(cells, cell, c);
            light += pixels * cell->of[other_side(clamped)].mean[c];
            /* A lamp's edge would swamp the sum. If it shows no loss, it is taken to have none. */
            if (noise_left(cell, clamped) > most_noise && difference * difference < 9 * noise)
                continue;
            lost += pixels * (clamped == SIDE_TEST ? -difference : difference);
            variance += pixels * pixels * noise;
        }
        error += sqrt(variance);
    }
    return light > 0 && lost > CLEAR_SIZE * error ? (clamped == SIDE_TEST ? lost : -lost) / light : NAN;
}

struct cumulants {
    double second, third; /* of one sample */
};

/* From the folds, over a few points at the cell's top left. */
static struct cumulants of_folds(const struct evidence *evidence, const struct plane *plane,
                                 const struct spot *cell)
{
    const struct grid *grid = evidence->sides.grid;
    const struct lattice *lattice = &grid->lattice;
    const uint64_t *samples = plane->job->fold_samples;
    uint32_t left = cell->x / lattice->stride, top = cell->y / lattice->stride;
    double folds = 0, total = 0, points = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        folds += samples[fold] > 0;
        total += (double)samples[fold];
    }
    struct cumulants sums = {0};
    for (uint32_t row = top; folds > 2 && row < MIN(top + BLOCK_SIDE, lattice->rows); row++) {
        for (uint32_t column = left; column < MIN(left + BLOCK_SIDE, lattice->columns); column++) {
            struct lattice_place place = lattice_pixel(lattice, grid->width, grid->height, column, row);
            if (!selection_has(evidence->sides.selection, place.x, place.y))
                continue;
            size_t point = (size_t)row * lattice->columns + column;
            double mean = 0;
            for (size_t fold = 0; fold < FOLDS; fold++)
                mean += samples[fold] ? plane->folds[fold][point] * (double)samples[fold] / total : 0;
            for (size_t fold = 0; fold < FOLDS; fold++) {
                double weight = (double)samples[fold],
                       off = weight > 0 ? plane->folds[fold][point] - mean : 0;
                sums.second += weight * off * off / (folds - 1);
                sums.third += weight * weight * off * off * off * folds / ((folds - 1) * (folds - 2));
            }
            points++;
        }
    }
    return (struct cumulants){ratio_or_zero(sums.second, points), ratio_or_zero(sums.third, points)};
}

/* A job without folds has the skew of its blocks' means, which shows only strong fireflies. */
static struct cumulants of_block(const struct evidence *evidence, const struct plane *plane,
                                 const struct spot *cell)
{
    const struct grid *grid = evidence->sides.grid;
    uint32_t column = cell->x / BLOCK_SIDE, row = cell->y / BLOCK_SIDE;
    if (plane->job->weights.count < SEQUENTIAL_MIN_PUSHES)
        return (struct cumulants){0};
    size_t i = 3 * cell_at(grid->levels, column, row);
    struct spread_scales scales = accumulator_spread(plane->job);
    double samples = (double)plane->job->weights.total * cell_pixels(grid, grid->levels, column, row);
    return (struct cumulants){grey_of(plane->cells.m2 + i) * scales.variance * samples,
                              grey_of(plane->cells.m3 + i) * scales.third * samples * samples};
}

struct comparison {
    const struct evidence *evidence;
    enum side clamped;
    double samples[2];
    double most_noise;
};

static double sample_variance(const struct comparison *comparison, const struct spot *cell, enum side side,
                              size_t c)
{
    return cell->of[side].variance[c] * cell->pixels * comparison->samples[side];
}

static double lost_variance(const struct comparison *comparison, const struct spot *cell, size_t c)
{
    return sample_variance(comparison, cell, other_side(comparison->clamped), c) -
           sample_variance(comparison, cell, comparison->clamped, c);
}

static double lost_light(const struct comparison *comparison, const struct spot *cell, size_t c)
{
    return comparison->clamped == SIDE_TEST ? -spot_difference(cell, c) : spot_difference(cell, c);
}

static bool is_usable(const struct comparison *comparison, const struct spot *cell)
{
    return noise_left(cell, comparison->clamped) <= comparison->most_noise;
}

struct skew {
    struct cumulants pooled;
    double error;   /* of the third */
    double typical; /* the size of the rare samples in the median cell; NaN if too few show it */
};

static struct skew skew_of(const struct comparison *comparison, enum side side)
{
    const struct evidence *evidence = comparison->evidence;
    const struct plane *plane = evidence->sides.of[side].means;
    struct skew skew = {0};
    double squares = 0, errors = 1;
    size_t count = 0;
    for (size_t i = 0; i < evidence->cells.count; i += evidence->cells.count / (SKEW_CELLS + 1) + 1) {
        const struct spot *cell = &evidence->cells.spots[i];
        if (!is_usable(comparison, cell))
            continue;
        struct cumulants cumulants = of_folds(evidence, plane, cell);
        if (cumulants.second <= 0) {
            cumulants = of_block(evidence, plane, cell);
            errors = cumulants.second > 0 ? BLOCK_SKEW_ERRORS : errors;
        }
        if (cumulants.second <= 0)
            continue;
        /* A cut can leave no skew at all, but samples are never smaller than their variance over their mean.
         */
        evidence->scratch[count++] = MAX(cumulants.third / cumulants.second,
                                         ratio_or_zero(cumulants.second, grey_of(cell->of[side].mean)));
        skew.pooled.second += cumulants.second;
        skew.pooled.third += cumulants.third;
        squares += cumulants.third * cumulants.third;
    }
    skew.typical = count < LEAST_CELLS ? NAN : median(evidence->scratch, count);
    skew.error =
        errors * sqrt(MAX(squares - ratio_or_zero(skew.pooled.third * skew.pooled.third, (double)count), 0));
    return skew;
}

/* The light that each cell lost should follow the variance that it lost. */
static struct fit fit_loss(const struct comparison *comparison, double lost_size)
{
    const struct view *cells = &comparison->evidence->cells;
    struct fit fit = {0};
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        struct reading copy = cell->of[comparison->clamped];
        for (size_t c = 0; is_usable(comparison, cell) && c < 3; c++)
            copy.mean[c] += lost_variance(comparison, cell, c) / lost_size;
        fit_add(&fit, cells, cell, comparison->clamped, &copy);
    }
    return fit;
}

static bool brightens_a_channel(const struct evidence *evidence, enum side clamped)
{
    bool brightens = false;
    for (size_t c = 0; c < 3; c++)
        brightens |= (clamped == SIDE_TEST ? evidence->scale[c] - 1 : 1 - evidence->scale[c]) > BRIGHTER;
    return brightens;
}

struct clamp_finding find_clamped_samples(const struct evidence *evidence)
{
    const struct view *cells = &evidence->cells;
    enum side clamped = evidence->noise_change < 1 ? SIDE_TEST : SIDE_REF;
    struct comparison comparison = {evidence,
                                    clamped,
                                    {side_samples(&evidence->sides, 0), side_samples(&evidence->sides, 1)},
                                    most_noise_left(evidence, clamped)};
    struct clamp_finding finding = {{cause_of(PARITY_CAUSE_CLAMP, "samples")}};
    double light = 0, variance = 0, variance_left = 0, light_left = 0;
    for (const struct spot *cell = cells->spots; cell < cells->spots + cells->count; cell++) {
        for (size_t c = 0; is_usable(&comparison, cell) && c < 3; c++) {
            light += lost_light(&comparison, cell, c);
            variance += lost_variance(&comparison, cell, c);
            light_left += cell->of[clamped].mean[c];
            variance_left += sample_variance(&comparison, cell, clamped, c);
        }
    }
    if (brightens_a_channel(evidence, clamped) || comparison.samples[0] == 0 || comparison.samples[1] == 0 ||
        light <= 0 || light_left <= 0 || light > MOST_LOSS * (light + light_left))
        return finding;
    double lost_size = variance / light, least_size = variance_left / light_left;
    if (lost_size < LEAST_LOST_SIZE * least_size * (light + light_left) / light_left)
        return finding;
    struct skew left = skew_of(&comparison, clamped), all = skew_of(&comparison, other_side(clamped));
    double size_left = (left.pooled.third + left.error) / left.pooled.second;
    double lost_skew =
        (all.pooled.third + all.error - left.pooled.third) / (all.pooled.second - left.pooled.second);
    finding.lost_samples = !isnan(left.typical + all.typical) && lost_size >= LEAST_LOST_SIZE * size_left &&
                           lost_skew >= LEAST_LOST_SKEW * lost_size;
    if (!finding.lost_samples || lost_size > MOST_LOST_SIZE * left.typical)
        return finding;
    struct fit fit = fit_loss(&comparison, lost_size);
    finding.suspect.cause.loss = clamp_loss(evidence, clamped);
    if (fabs(finding.suspect.cause.loss) < MOST_LOSS && fit_share(&fit, 0) >= LEAST_SHARE)
        finding.suspect.cause.explains = fit_share(&fit, 0);
    return finding;
}
