/* What a golden comparison measures, each of which may have a limit. */
#ifndef PARITY_GOLDEN_MEASURES_H
#define PARITY_GOLDEN_MEASURES_H

#include <math.h>
#include <stdbool.h>

enum golden_measure {
    /* Of the whole picture. */
    MEASURE_SSIM,
    MEASURE_FLIP,
    /* Of each pixel. One that breaks a limit here is an outlier. */
    MEASURE_DELTA_E,
    MEASURE_DIFF,
    MEASURE_ALPHA_DIFF,
    MEASURE_CHANGED,
    MEASURE_ABS_ERROR,
    MEASURE_REL_ERROR,
    /* The allowance: these decide whether the outliers are forgiven. */
    MEASURE_OUTLIERS,
    MEASURE_HARD_DELTA_E,
    MEASURE_HARD_DIFF,
    MEASURE_HARD_ABS_ERROR,
    MEASURE_COUNT,
};

#define FIRST_PIXEL_MEASURE MEASURE_DELTA_E
#define FIRST_ALLOWANCE_MEASURE MEASURE_OUTLIERS

/* A NaN limit is none, and a NaN value is within no limit. */
static inline bool breaks_limit(enum golden_measure measure, double value, double limit)
{
    bool is_delta_e = measure == MEASURE_DELTA_E || measure == MEASURE_HARD_DELTA_E;
    bool within = measure == MEASURE_SSIM ? value >= limit : is_delta_e ? value < limit : value <= limit;
    return !within && !isnan(limit);
}

#endif
