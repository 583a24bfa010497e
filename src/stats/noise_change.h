/* How the test's noise in one push compares with the reference's. */
#ifndef PARITY_STATS_NOISE_CHANGE_H
#define PARITY_STATS_NOISE_CHANGE_H

#include "stats/estimate.h"

#define RARE_NOISE_RATIO                                                                                     \
    4 /* of the whole picture's variances: one side has fireflies that the other lacks                       \
       */

struct noise_change {
    double ratio;  /* of standard deviations, each over its brightness; NaN if neither side has noise */
    int direction; /* 1 if it is surely more, -1 if less, or 0 */
};

struct noise_change compare_noise(const struct hearing *hearing, const struct coverage *coverage);

static inline int direction_beyond(double ratio, double limit)
{
    return (ratio > limit) - (ratio * limit < 1);
}

#endif
