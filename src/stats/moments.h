/* Weighted mean, M2 and M3 of the pushes' cell means. The updates are the pairwise ones of Chan, Golub and
 * LeVeque (1979), and for M3 of Pebay (2008). */
#ifndef PARITY_STATS_MOMENTS_H
#define PARITY_STATS_MOMENTS_H

#include <stdbool.h>

#include "stats/grid.h"

/* For joining weight w to weight W. */
struct blend {
    double share; /* w / (W + w) */
    double gain;  /* W w / (W + w) */
};

struct blend blend_of(double held, double added);

/* The weights of the observations so far. */
struct weights {
    uint64_t count, total, least;
    double reciprocals; /* their sum */
};

void weights_add(struct weights *weights, uint64_t weight);
void weights_merge(struct weights *into, const struct weights *other);
/* Whether some are so light that they hide the others' skew: the mean weight is 8 times the harmonic mean. */
bool weights_are_lopsided(const struct weights *weights);

#define SEQUENTIAL_MIN_PUSHES 4 /* fewer say too little about a cell's spread and skew */

/* What turns a cell's M2 and M3 into the variance and the third cumulant of its mean. */
struct spread_scales {
    double variance, third;
    double dof;
    double looks; /* samples over those of the lightest push */
};

struct spread_scales spread_of_pushes(const struct weights *weights);

/* Three arrays over a grid. */
struct moments {
    double *mean, *m2, *m3;
};

/* Adds one observation to a row of cells. sums is over the whole grid, and is divided by each cell's
 * pixels: those of `pixels` (one value a cell) if not NULL, else all that it covers. */
void moments_add_row(const struct moments *moments, const struct grid *grid, const struct level *level,
                     uint32_t y, const double *sums, const double *pixels, struct blend blend);
void moments_merge(const struct moments *into, const struct moments *other, size_t values,
                   struct blend blend);

#endif
