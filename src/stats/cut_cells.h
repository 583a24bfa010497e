/* A cell that a region or mask cuts has no moments of its own. They are put together from those of its
 * pieces: the largest cells inside it that are wholly selected. */
#ifndef PARITY_STATS_CUT_CELLS_H
#define PARITY_STATS_CUT_CELLS_H

#include "stats/estimate.h"

/* The estimate has each whole cell's mean, variance, third cumulant and degrees of freedom. */
void set_cut_cells(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage);

#endif
