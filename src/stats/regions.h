/* Joins neighbouring blocks or cells that differ into rectangles. */
#ifndef PARITY_STATS_REGIONS_H
#define PARITY_STATS_REGIONS_H

#include "stats/selection.h"

struct mark {
    float clarity; /* the difference over its bound; 0 for a cell that does not differ */
    float difference;
    uint32_t channel;
    uint32_t next; /* links the cells still to visit */
};

/* The part of a rectangle of a level's cells that lies in the selection's region. */
parity_rect pixels_of_cells(const struct selection *selection, uint32_t side, parity_rect cells);

struct region_list {
    parity_result *result;
    const struct selection *selection;
    float clarity[PARITY_REGIONS_MAX];
};

/* Adds the regions of one level, whose marks start at its first cell, and clears them. Add coarse levels
 * first: a region that only repeats what a larger one around it says is left out. */
void regions_add(struct region_list *list, const struct level *level, struct mark *marks);

/* Both sides' values in one channel, summed over some pixels. */
struct region_sums {
    double ref, test, pixels;
};

/* Adds what was judged of `part`, which lies within one 8x8 block. */
typedef void region_adder(const void *context, parity_rect part, size_t channel, struct region_sums *sums);
/* Gives each region its own difference, once the list is complete. */
void regions_measure(parity_result *result, region_adder *add, const void *context);

#endif
