/* Joins neighbouring blocks or cells that differ into rectangles. */
#ifndef PARITY_STATS_REGIONS_H
#define PARITY_STATS_REGIONS_H

#include "stats/grid.h"

struct mark {
    float clarity; /* the difference over its bound; 0 for a cell that does not differ */
    float difference;
    uint32_t channel;
    uint32_t next; /* links the cells still to visit */
};

struct region_list {
    parity_result *result;
    float clarity[PARITY_REGIONS_MAX];
};

/* Adds the regions of one level, whose marks start at its first cell, and clears them. Add coarse levels
 * first: a region that only repeats what a larger one around it says is left out. */
void regions_add(struct region_list *list, const struct level *level, struct mark *marks);

#endif
