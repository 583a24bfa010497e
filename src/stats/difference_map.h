/* A picture of test - ref, as fine as its noise allows. A pixel has its own difference where that stands out,
 * and otherwise that of the smallest square around it that does. What no square shows is zero. */
#ifndef PARITY_STATS_DIFFERENCE_MAP_H
#define PARITY_STATS_DIFFERENCE_MAP_H

#include "stats/sides.h"

struct difference_map {
    /* One for each square of `shrink` pixels a side, in rows: the most extreme in it, in the clearest
     * channel. NaN where nothing is selected, and everywhere if a side's noise is unknown. */
    float *values;
    uint32_t shrink;
    bool absolute; /* or else relative to the reference */

    /* These are filled in too. */
    double range;    /* a round value that most lie within, and noise far within */
    uint32_t widest; /* the side of the largest squares */
    double shown;    /* the pixels that stand out */
};

size_t difference_map_workspace_bytes(void);
void difference_map_fill(struct difference_map *map, const struct sides *sides, void *workspace);
/* After that: gives its mean to each region that only shows in cells as large as the widest squares. */
void difference_map_add_regions(struct difference_map *map, const parity_result *result);

#endif
