/* Where in the picture a pattern lies. */
#ifndef PARITY_STATS_PATTERN_PLACE_H
#define PARITY_STATS_PATTERN_PLACE_H

#include "stats/hearing.h"

#define SPOTS 48 /* along a side, at most */

/* The fine template's sums over a square of the lattice. */
struct spot {
    float score, squares;
    float brightness; /* the score that a difference of 100% would have */
};

struct footprint {
    unsigned shift; /* a spot is 2^shift points a side */
    struct spot spots[SPOTS][SPOTS];
};

/* Its spots must be zero. */
void footprint_init(struct footprint *footprint, const struct lattice *lattice);

static inline struct spot *footprint_at(struct footprint *footprint, uint32_t column, uint32_t row)
{
    return &footprint->spots[row >> footprint->shift][column >> footprint->shift];
}

/* Sets the pattern's place and size. One that stands out nowhere is in all that was judged, and has no size.
 */
void footprint_locate(const struct footprint *footprint, const struct hearing *hearing,
                      parity_pattern *pattern);

#endif
