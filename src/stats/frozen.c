#include "stats/frozen.h"

#include <stdlib.h>

#include "stats/diagnosis.h"

#define SAMPLED 192      /* blocks of each class */
#define LOUD 16          /* times the average block's variance */
#define LOPSIDED 4       /* the ratio of the sides' variances in a block */
#define QUIET 100        /* and of a frozen pixel's, after many pushes */
#define FEW_DOF 5        /* below this, a pixel's variance is often small by chance */
#define LEAST_NOISE 1e-3 /* of one push of the other side, over its mean */
#define ONE_DRAW 4       /* standard deviations of such a push: a frozen pixel is like one of them */
#define LEAST_STEP 0.5   /* of an edge, over its bright side */
#define LEAST_COVER 0.05 /* of a pixel on it, by either side */
#define CHANCE_RANGE 6   /* standard errors, that nine equal pixels hardly ever span */
#define LEAST_PIXELS 8
#define CHANCE_SHARE 5e-4 /* of the pixels read, that may seem frozen by chance */
#define SURELY 4          /* standard errors */
#define LARGEST_T 3       /* that one pixel adds to the evidence */

/* A lamp is a small part of a picture, so the blocks that may be its own are sampled apart. */
enum block_class {
    BLOCK_LOUD,
    BLOCK_LOPSIDED,
    BLOCK_PLAIN,
    BLOCK_CLASSES,
};

/* The side that may be frozen, and the other. */
struct suspicion {
    const struct plane *quiet, *noisy;
    double least_ratio; /* of their M2 */
};

/* Frozen pixels of one kind, and for each channel, the sums of Student's t of the sides' difference in them.
 */
struct evidence {
    double pixels;
    uint32_t x, y; /* of the first */
    double count[3], sum[3], squares[3];
};

/* From M2 to the variance of one sample, or else of one push. */
static double unit_scale(const struct accumulator *job, const struct accumulator *other)
{
    bool counted =
        effort_is_counted(&job->effort, &job->weights) && effort_is_counted(&other->effort, &other->weights);
    return pixel_variance_scale(job) * (double)(counted ? job->weights.total : job->weights.count);
}

static struct suspicion suspicion_of(const struct plane *quiet, const struct plane *noisy)
{
    double few = FEW_DOF / pixel_dof(quiet->job->kind, &quiet->job->weights);
    return (struct suspicion){quiet, noisy,
                              QUIET * (1 + few * few * few) * unit_scale(quiet->job, noisy->job) /
                                  unit_scale(noisy->job, quiet->job)};
}

/* How far the pixels around one go above it, and below. */
struct contrast {
    double above, below;
};

static struct contrast contrast_at(const struct plane *plane, uint32_t x, uint32_t y, size_t c, double own)
{
    const struct grid *grid = &plane->job->grid;
    struct contrast contrast = {0};
    for (uint32_t row = MAX(y, 1) - 1; row < MIN(y + 2, grid->height); row++) {
        for (uint32_t column = MAX(x, 1) - 1; column < MIN(x + 2, grid->width); column++) {
            double step = plane_pixel(plane, column, row).mean[c] - own;
            contrast = (struct contrast){MAX(contrast.above, step), MAX(contrast.below, -step)};
        }
    }
    return contrast;
}

/* On a gentle slope, stratified samples are quiet without being frozen. */
static bool straddles_edge(struct contrast contrast, double own, double deviation)
{
    double step = contrast.above + contrast.below;
    return step > LEAST_STEP * fabs(own + contrast.above) &&
           MIN(contrast.above, contrast.below) > MAX(deviation, LEAST_COVER * step);
}

/* Such as the rim of a ball that vanishes in one side's furnace, and not in the other's. */
static bool is_on_new_edge(struct contrast quiet, struct contrast noisy, double standard_error)
{
    return noisy.above + noisy.below > MAX(CHANCE_RANGE * standard_error, 2 * (quiet.above + quiet.below));
}

/* A pixel beside an edge is quiet too, if the other side has the edge inside it. So it must lie on the edge
 * itself, or have no noise at all and differ in a way that no neighbour explains. */
static enum frozen_kind kind_at(const struct suspicion *suspicion, uint32_t x, uint32_t y, size_t c,
                                double *t)
{
    const struct accumulator *quiet_job = suspicion->quiet->job, *noisy_job = suspicion->noisy->job;
    struct pixel quiet = plane_pixel(suspicion->quiet, x, y), noisy = plane_pixel(suspicion->noisy, x, y);
    double mean = quiet.mean[c], delta = noisy.mean[c] - mean;
    double ours = MAX(quiet.m2[c], 0) * pixel_variance_scale(quiet_job),
           theirs = noisy.m2[c] * pixel_variance_scale(noisy_job),
           deviation = sqrt(theirs * (double)noisy_job->weights.count);
    if (!(deviation > LEAST_NOISE * fabs(noisy.mean[c]) && fabs(delta) < ONE_DRAW * deviation))
        return FROZEN_KINDS;
    *t = MAX(-LARGEST_T, MIN(delta / sqrt(ours + theirs), LARGEST_T));
    struct contrast contrast = contrast_at(suspicion->quiet, x, y, c, mean);
    if (straddles_edge(contrast, mean, deviation))
        return FROZEN_EDGE;
    bool exact = ours * (double)quiet_job->weights.count < DIAGNOSIS_FLAT * DIAGNOSIS_FLAT * mean * mean;
    if (!exact || (delta > 0 ? contrast.above : contrast.below) >= fabs(delta) / 2)
        return FROZEN_KINDS;
    return is_on_new_edge(contrast, contrast_at(suspicion->noisy, x, y, c, noisy.mean[c]), sqrt(theirs))
               ? FROZEN_KINDS
               : FROZEN_COLOUR;
}

static void search_block(const struct suspicion *suspicion, const struct selection *selection, size_t block,
                         struct evidence found[FROZEN_KINDS])
{
    uint32_t columns = suspicion->quiet->job->grid.levels[0].columns;
    struct tile rooms[2];
    const double *quiet = plane_block(suspicion->quiet, block, rooms)->m2,
                 *noisy = plane_block(suspicion->noisy, block, rooms + 1)->m2;
    for (uint32_t i = 0; i < BLOCK_SIDE * BLOCK_SIDE; i++, quiet += 3, noisy += 3) {
        uint32_t x = (uint32_t)(block % columns) * BLOCK_SIDE + i % BLOCK_SIDE,
                 y = (uint32_t)(block / columns) * BLOCK_SIDE + i / BLOCK_SIDE;
        bool counted[FROZEN_KINDS] = {0};
        for (size_t c = 0; c < 3; c++) {
            double t = 0;
            if (!(MAX(quiet[c], 0) * suspicion->least_ratio < noisy[c]) || !selection_has(selection, x, y))
                continue;
            enum frozen_kind kind = kind_at(suspicion, x, y, c, &t);
            if (kind == FROZEN_KINDS)
                continue;
            struct evidence *evidence = &found[kind];
            if (evidence->pixels == 0)
                *evidence = (struct evidence){.x = x, .y = y};
            evidence->pixels += !counted[kind];
            counted[kind] = true;
            evidence->count[c]++;
            evidence->sum[c] += t;
            evidence->squares[c] += t * t;
        }
    }
}

/* Positions err differently in each pixel, and wavelengths in each channel. Lost light is lower in all. */
static bool means_differ(const struct evidence *evidence, enum frozen_kind kind)
{
    bool scattered = false;
    int shifted = 0, direction = 0;
    for (size_t c = 0; c < 3; c++) {
        double count = evidence->count[c], shared = evidence->sum[c] * evidence->sum[c] / MAX(count, 1);
        if (count < LEAST_PIXELS)
            continue;
        scattered |= evidence->squares[c] - shared > count + SURELY * sqrt(2 * count);
        shifted += shared > SURELY * SURELY;
        direction += evidence->sum[c] > 0 ? 1 : -1;
    }
    return scattered || (kind == FROZEN_COLOUR && shifted > 0 && abs(direction) < 3);
}

static enum block_class class_of(const struct suspicion *suspicion, size_t block)
{
    const struct grid *grid = &suspicion->noisy->job->grid;
    const double *quiet = suspicion->quiet->increments.total, *noisy = suspicion->noisy->increments.total;
    if (noisy[block] * (double)grid->blocks > LOUD * noisy[grid->cells - 1])
        return BLOCK_LOUD;
    return quiet[block] * suspicion->least_ratio * LOPSIDED < noisy[block] * QUIET ? BLOCK_LOPSIDED
                                                                                   : BLOCK_PLAIN;
}

/* Returns how many pixels it read, at most. */
static double search_sample(const struct suspicion *suspicion, const struct selection *selection,
                            struct evidence found[FROZEN_KINDS])
{
    const struct level *blocks = suspicion->noisy->job->grid.levels;
    const parity_rect *region = &selection->region;
    uint32_t left = region->x / BLOCK_SIDE,
             right = (uint32_t)divide_up(region->x + region->width, BLOCK_SIDE), top = region->y / BLOCK_SIDE,
             bottom = (uint32_t)divide_up(region->y + region->height, BLOCK_SIDE);
    size_t counts[BLOCK_CLASSES] = {0}, credits[BLOCK_CLASSES] = {0}, read = 0;
    for (uint32_t y = top; y < bottom; y++)
        for (uint32_t x = left; x < right; x++)
            counts[class_of(suspicion, cell_at(blocks, x, y))]++;
    for (uint32_t y = top; y < bottom; y++) {
        for (uint32_t x = left; x < right; x++) {
            enum block_class class = class_of(suspicion, cell_at(blocks, x, y));
            if ((credits[class] += SAMPLED) < counts[class])
                continue;
            credits[class] -= counts[class];
            search_block(suspicion, selection, cell_at(blocks, x, y), found);
            read++;
        }
    }
    return (double)MIN(read * BLOCK_SIDE * BLOCK_SIDE, selection->pixels);
}

static void search_side(const struct hearing *hearing, enum side side, struct suspicion suspicion)
{
    struct evidence found[FROZEN_KINDS] = {0};
    double read = search_sample(&suspicion, hearing->selection, found);
    for (enum frozen_kind kind = 0; kind < FROZEN_KINDS; kind++) {
        if (found[kind].pixels >= LEAST_PIXELS + CHANCE_SHARE * read && means_differ(&found[kind], kind)) {
            warn(hearing, (struct warning){CAVEAT_SEED_BLIND, side, {kind, found[kind].x, found[kind].y}});
            return;
        }
    }
}

void warn_of_frozen_pixels(const struct hearing *hearing)
{
    const struct plane *ref = hearing->ref, *test = hearing->test;
    /* A picture counts as one push. */
    if (MIN(ref->job->weights.count, test->job->weights.count) < SEQUENTIAL_MIN_PUSHES ||
        findings_have(hearing->findings, CAVEAT_REPEATED))
        return;
    search_side(hearing, SIDE_REF, suspicion_of(ref, test));
    search_side(hearing, SIDE_TEST, suspicion_of(test, ref));
}
