/* A picture of test - ref, as fine as its noise allows. A pixel has its own difference where that stands out,
 * and otherwise that of the smallest square around it that does. What no square shows is zero. */
#ifndef PARITY_STATS_DIFFERENCE_MAP_H
#define PARITY_STATS_DIFFERENCE_MAP_H

#include "stats/query.h"

struct difference_map {
    /* One for each square of `shrink` pixels a side, in rows: the most extreme in it, in the clearest
     * channel. NaN where nothing is selected, and everywhere if a side's noise is unknown. */
    float *values;
    uint32_t shrink;
    parity_rect window; /* the part of the picture that the values cover */

    /* These are filled in too. */
    bool absolute;   /* or else relative to the reference */
    double range;    /* a round value that most lie within, and noise far within */
    uint32_t widest; /* the side of the largest squares */
    double shown;    /* the pixels that stand out */
};

size_t difference_map_workspace_bytes(void);
/* Of the planes that the result's figures are of. A region that only shows in cells as large as the widest
 * squares gets its mean. */
int difference_map_draw(struct difference_map *map, const struct query *query, const parity_result *result,
                        void *workspace, struct error *err);

#endif
