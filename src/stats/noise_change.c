#include "stats/noise_change.h"

#include <math.h>

#include "stats/diagnosis.h"
#include "stats/median.h"

#define POLLED 256   /* blocks, about */
#define SURE_VOTES 4 /* standard errors, of the count of blocks that got noisier */
#define FLAT (DIAGNOSIS_FLAT * DIAGNOSIS_FLAT)
#define LEAST_RATIO 1.03
#define FEW_PUSHES_BIAS 0.2 /* how much quieter than many pushes a few can look, having met few fireflies */

/* Ratios of the test's variances to the reference's. */
struct poll {
    size_t count;
    double ratios[2 * POLLED];
};

_Static_assert(2 * POLLED >= TILE_VALUES, "a poll must hold a block's pixels");

/* Noise at the level of rounding says nothing, and nor does how far it exceeds a mean of all but zero. */
static double telling(double relative_variance)
{
    return MIN(MAX(relative_variance, FLAT), 1 / FLAT);
}

static void vote(struct poll *poll, const double variances[2])
{
    if (MAX(variances[SIDE_REF], variances[SIDE_TEST]) > FLAT && poll->count < COUNT_OF(poll->ratios))
        poll->ratios[poll->count++] = telling(variances[SIDE_TEST]) / telling(variances[SIDE_REF]);
}

static struct noise_change outcome(struct poll *poll, double least_ratio)
{
    if (poll->count == 0)
        return (struct noise_change){NAN};
    double lead = 0, ratio = sqrt(median(poll->ratios, poll->count));
    for (size_t i = 0; i < poll->count; i++)
        lead += (poll->ratios[i] > 1) - (poll->ratios[i] < 1);
    bool sure = fabs(lead) > SURE_VOTES * sqrt((double)poll->count);
    return (struct noise_change){ratio, sure ? direction_beyond(ratio, least_ratio) : 0};
}

/* Turns M2 into the variance of one push. */
static double push_scale(const struct plane *plane)
{
    return pixel_variance_scale(plane->job) * (double)plane->job->weights.count;
}

/* The same, for the median of many pixels: that of a chi-square lies under its mean. */
static double median_scale(const struct plane *plane)
{
    double root = 1 - 2 / (9 * (double)(observation_count(plane->job->kind, &plane->job->weights) - 1));
    return push_scale(plane) / (root * root * root);
}

static void vote_by_pixels(struct poll *poll, const struct hearing *hearing, size_t block)
{
    struct tile rooms[2];
    const struct tile *ref = plane_block(hearing->ref, block, &rooms[SIDE_REF]),
                      *test = plane_block(hearing->test, block, &rooms[SIDE_TEST]);
    double ref_scale = median_scale(hearing->ref), test_scale = median_scale(hearing->test);
    struct poll pixels = {0};
    for (size_t i = 0; i < TILE_VALUES; i++)
        vote(&pixels, (double[]){ratio_or_zero(ref->m2[i] * ref_scale, ref->mean[i] * ref->mean[i]),
                                 ratio_or_zero(test->m2[i] * test_scale, test->mean[i] * test->mean[i])});
    if (pixels.count)
        vote(poll, (double[]){1, median(pixels.ratios, pixels.count)});
}

/* Three measures, since each has a blind spot. The median block misses what changes under its fireflies, the
 * median pixel misses light that seldom comes, and both miss fireflies that few blocks have. */
struct noise_change compare_noise(const struct hearing *hearing, const struct coverage *coverage)
{
    const struct grid *grid = coverage->grid;
    struct poll blocks = {0}, pixels = {0};
    double totals[2] = {0};
    for (size_t block = 0, stride = stride_for(POLLED, hearing->selection, grid->levels);
         block < grid->blocks; block += stride) {
        if (coverage->pixels[block] == 0)
            continue;
        double variances[2] = {0};
        for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
            const struct plane *plane = plane_on(hearing, side);
            for (size_t i = 3 * block; i < 3 * block + 3; i++)
                variances[side] +=
                    ratio_or_zero(plane->blocks.m2[i] * push_scale(plane), plane->blocks.square[i]);
            totals[side] += variances[side];
        }
        vote(&blocks, variances);
        vote_by_pixels(&pixels, hearing, block);
    }
    double ref_pushes = (double)hearing->ref->job->weights.count,
           test_pushes = (double)hearing->test->job->weights.count;
    double unequal = 1 - MIN(ref_pushes, test_pushes) / MAX(ref_pushes, test_pushes);
    double least_ratio = LEAST_RATIO + FEW_PUSHES_BIAS * unequal * unequal;
    double overall = ratio_or_zero(totals[SIDE_TEST], totals[SIDE_REF]);
    const struct noise_change measures[] = {
        outcome(&blocks, least_ratio),
        outcome(&pixels, least_ratio),
        {sqrt(overall), overall > 0 ? direction_beyond(overall, RARE_NOISE_RATIO) : 0}};
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        if (measures[i].direction)
            return measures[i];
    return isnan(measures[1].ratio) ? measures[0] : measures[1];
}
