/* Whether a job's pushes are one noisy picture over again. */
#ifndef PARITY_STATS_SAMENESS_H
#define PARITY_STATS_SAMENESS_H

#include "stats/accumulator.h"

/* Counts, up to `enough`, the pixels in which a job's two pushes differ by more than rounding. Threads that
 * add in another order change the last bits of a picture, and nothing more. */
size_t count_noisy_pixels(const struct accumulator *job, size_t enough);
/* In every layer. Only then is it plain that a picture which repeats has no noise. */
bool picture_is_flat(const struct accumulator *job);

#endif
