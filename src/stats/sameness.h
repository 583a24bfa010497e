/* Whether a job's pushes are one noisy picture over again. */
#ifndef PARITY_STATS_SAMENESS_H
#define PARITY_STATS_SAMENESS_H

#include "stats/accumulator.h"

/* Threads that add in another order change the last bits of a picture, and nothing more. */
bool pushes_differ_by_rounding_only(const struct accumulator *job);
/* In every layer. Only then is it plain that a picture which repeats has no noise. */
bool picture_is_flat(const struct accumulator *job);

#endif
