/* How well a plane's noise is known. A cell's total M2, over its pixels and channels, grows by an increment
 * with each push. Every increment estimates the same variance, and they are uncorrelated, as Helmert's
 * contrasts are. So their scatter gives the total's error, fireflies and correlated pixels included.
 *
 * The arrays are over the grid, with one value a cell. */
#ifndef PARITY_STATS_INCREMENTS_H
#define PARITY_STATS_INCREMENTS_H

#include "stats/kernels.h"

struct increments {
    double *total;   /* derived from the tiles */
    double *scatter; /* M2 of the increments for each degree of freedom, weighted by their degrees */
};

/* Degrees of freedom: those in the totals, and those that join them. */
struct dof_step {
    double held, added;
};

/* Each such step adds one degree of freedom to the scatter. */
static inline bool step_scatters(struct dof_step step)
{
    return step.held > 0 && step.added > 0;
}

/* Each block's total over its first `channels`. */
void increments_sum_blocks(double *totals, struct block_sums sums, size_t blocks, uint32_t channels);
/* Fills the cells above the blocks. */
void increments_sum_up(double *totals, const struct grid *grid);

/* Moves on to new totals. */
void increments_step(struct increments increments, const double *totals, size_t cells, struct dof_step step);
/* Pools two jobs' increments. What lies between their means is then one more step. */
void increments_pool(struct increments into, struct increments other, size_t cells, struct dof_step step);

#endif
