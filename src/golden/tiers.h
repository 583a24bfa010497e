/* From metrics to a verdict. */
#ifndef PARITY_GOLDEN_TIERS_H
#define PARITY_GOLDEN_TIERS_H

#include <math.h>

#include "golden/metrics.h"

enum golden_tier {
    TIER_FAMILY,
    TIER_LOCKDOWN,
    TIER_EXACT,
    TIER_COUNT,
};

enum golden_measure {
    MEASURE_SSIM,    /* at least its limit */
    MEASURE_DELTA_E, /* below it */
    MEASURE_DIFF,    /* at most it, as are the rest */
    MEASURE_ALPHA_DIFF,
    MEASURE_CHANGED,
    MEASURE_COUNT,
};

struct golden_settings {
    enum golden_tier tier;
    double limits[MEASURE_COUNT]; /* NaN: the tier's own, if it has one */
    const char *layer;            /* of an EXR; may be NULL */
};

#define GOLDEN_DEFAULTS ((struct golden_settings){TIER_FAMILY, {NAN, NAN, NAN, NAN, NAN}, NULL})

struct golden_criterion {
    double value, limit; /* the limit is NaN if there is none */
    bool broken;
};

struct golden_result {
    parity_verdict verdict; /* pass or fail */
    const char *tier;       /* static */
    struct golden_metrics metrics;
    struct golden_criterion criteria[MEASURE_COUNT];
    const char *paths[2];     /* borrowed: expected, then actual */
    struct picture inputs[2]; /* without their pixels */
    const char *diff_path;    /* borrowed; NULL unless a diff picture was written */
};

const char *golden_tier_name(enum golden_tier tier);
struct golden_result golden_judge(const struct golden_metrics *metrics,
                                  const struct golden_settings *settings);

#endif
