/* The regression method, as docs/methods.md defines it. One renderer, before and after a change, should give
 * the same distribution and not only the same mean, so the pixels' fourth roots are surveyed too. */
#ifndef PARITY_STATS_REGRESSION_H
#define PARITY_STATS_REGRESSION_H

#include "stats/patterns.h"
#include "stats/survey.h"

#define ROOTS_SHARE 0.5 /* of the false-alarm budget */

size_t regression_workspace_bytes(const struct grid *grid);
/* False, with the reason in the findings, unless both sides are made of pushes that have roots. */
bool regression_applies(const struct hearing *hearing);
void regression_conclude(const struct survey *values, enum pattern_outcome pattern, char *workspace);

#endif
