/* Where most of a difference lies. */
#ifndef PARITY_STATS_SPREAD_H
#define PARITY_STATS_SPREAD_H

#include "stats/cause_evidence.h"

/* Fills in the result's spread and its share, unless the noise hides them. If none of the kinds holds, the
 * share is 0. If it lies in one place, *one_place is that. */
void spread_find(const struct evidence *evidence, parity_result *result, parity_rect *one_place);

#endif
