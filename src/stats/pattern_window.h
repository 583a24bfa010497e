/* The pattern test's view of two sides: one square of the lattice at a time, which stays in cache. */
#ifndef PARITY_STATS_PATTERN_WINDOW_H
#define PARITY_STATS_PATTERN_WINDOW_H

#include "stats/hearing.h"

#define LEAST_FOLDS 4
#define WINDOW_LARGEST 1e12 /* units; a limit on what the caller declares */
#define STILL_SIGMAS 3      /* of a still side's noise, which never counts */
#define GROUPS 4            /* of folds. Each is held out in turn */
#define WINDOW_SIDE 52      /* points */
#define WINDOW_MARGIN 6     /* how far a template looks */
/* The extra line keeps a window's arrays from crowding the same sets of a cache. */
#define WINDOW_ROOM ((WINDOW_SIDE + 2 * WINDOW_MARGIN) * (WINDOW_SIDE + 2 * WINDOW_MARGIN) + 16)

/* A side with too few folds is still: all its folds are taken to be its mean. */
struct pattern_side {
    const struct plane *plane; /* NULL for an expected colour */
    size_t fold_count;         /* 0 if it is still */
    uint8_t folds[FOLDS];
    double samples[FOLDS];          /* in each of the comparison's folds */
    double variance_scale;          /* still: turns a pixel's M2 into the variance of its mean */
    double least_relative_variance; /* still */
};

struct pattern_sides {
    const struct hearing *hearing;
    struct pattern_side sides[2];
    size_t folds;          /* that the sides are dealt into, alike */
    double weights[FOLDS]; /* of those; they add up to 1 */
    double samples;        /* of the lighter side that has folds; infinite if neither has */
    uint64_t pushes;       /* the fewest of a side that has folds, or 0 */
    double least_floor;    /* the difference that never counts, however dark a point is */
    double lent;           /* a picture's borrowed variance, over the other side's */
    double unit;           /* about the picture's mean magnitude */
    bool noisy_still;
};

static inline size_t group_size(const struct pattern_sides *sides, size_t group)
{
    return divide_up(sides->folds - group, GROUPS);
}

static inline double group_weight(const struct pattern_sides *sides, size_t group)
{
    double weight = 0;
    for (size_t fold = group; fold < sides->folds; fold += GROUPS)
        weight += sides->weights[fold];
    return weight;
}

/* Warns of a picture whose noise hides patterns well above the tolerance. */
void warn_of_hidden_detail(const struct pattern_sides *sides);

/* False, after a warning, if a side lacks what the test takes. */
bool pattern_sides_init(struct pattern_sides *sides, const struct hearing *hearing);

/* In the comparison's unit, which keeps their powers within a float's range. */
typedef float window_values[WINDOW_ROOM];

/* Rows of `pitch` points, with a margin all round. Past the picture's edge its last point is repeated. */
struct fold_window {
    parity_rect rect; /* on the lattice, without the margin */
    size_t pitch, count;
    window_values difference[FOLDS]; /* test - ref; 0 where not selected */
    window_values middle[GROUPS];    /* the weighted sum of (test + ref) / 2 over the group's folds */
    window_values mean[2];           /* of each side */
    window_values read[2];           /* a side's fold, or a still side's mean */
    window_values still_variance;
    window_values floor;    /* the difference that never counts */
    window_values selected; /* 1 or 0; 0 in the margin */
    window_values inner;    /* the same, but 0 within two points of the picture's edge */
};

/* False if nothing in it is selected. */
bool window_load(struct fold_window *window, const struct pattern_sides *sides, parity_rect rect);

#endif
