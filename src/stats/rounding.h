/* How far rounding to 16-bit floats can have moved a mean. Noise averages it out, but a pixel without noise
 * is rounded the same way in every push, so no number of samples removes it. */
#ifndef PARITY_STATS_ROUNDING_H
#define PARITY_STATS_ROUNDING_H

#include "stats/hearing.h"

#define HALF_STEP 0x1p-11

/* Of values with that mean magnitude: half a step of 11 significant bits, and half a subnormal's. The job may
 * be NULL, for an exact value. */
static inline double rounding_error(const struct accumulator *job, double magnitude)
{
    return job && job->half ? HALF_STEP * magnitude + 0x1p-25 : 0;
}

static inline bool either_is_rounded(const struct hearing *hearing)
{
    return hearing->test->job->half || (hearing->ref && hearing->ref->job->half);
}

/* The part of a difference that rounding cannot explain. */
static inline double beyond_rounding(double difference, double error)
{
    return difference - MAX(-error, MIN(difference, error));
}

#endif
