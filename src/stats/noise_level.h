/* A layer's noise as one number: the mean, over the judged pixels and its channels, of a pixel's variance. */
#ifndef PARITY_STATS_NOISE_LEVEL_H
#define PARITY_STATS_NOISE_LEVEL_H

#include "stats/hearing.h"

/* Of bounds that hold about 95 times in 100. It is above a normal's, since variances are skewed. */
#define LEVEL_Z 2.25

struct noise_level {
    double variance; /* of the job's mean. NaN if it is unknown, or no more than rounding */
    double reach;    /* of its bounds, on a log scale; NaN if there are too few pushes */
};

/* Overwrites the workspace. */
struct noise_level noise_level_of(const struct hearing *hearing, const struct accumulator *job,
                                  uint32_t layer);

#endif
