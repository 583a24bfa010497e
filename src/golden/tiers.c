#include "golden/tiers.h"

/* Any change to an 8-bit alpha is past this; rounding noise in a float one is not. */
#define HALF_STEP 0.5

static const struct tier {
    const char *name;
    double limits[MEASURE_COUNT];
} tiers[TIER_COUNT] = {
    /* SSIM, delta E, steps, steps in alpha, changed pixels */
    [TIER_FAMILY] = {"family", {0.998, 1, NAN, HALF_STEP, NAN}},
    [TIER_LOCKDOWN] = {"lockdown", {0.9999, NAN, 1, HALF_STEP, NAN}},
    [TIER_EXACT] = {"exact", {NAN, NAN, NAN, NAN, 0}},
};

const char *golden_tier_name(enum golden_tier tier)
{
    return tiers[tier].name;
}

static bool is_within(enum golden_measure measure, double value, double limit)
{
    return measure == MEASURE_SSIM      ? value >= limit
           : measure == MEASURE_DELTA_E ? value < limit
                                        : value <= limit;
}

struct golden_result golden_judge(const struct golden_metrics *metrics,
                                  const struct golden_settings *settings)
{
    const struct tier *tier = &tiers[settings->tier];
    const double values[MEASURE_COUNT] = {metrics->ssim, metrics->max_delta_e, metrics->max_diff,
                                          metrics->max_alpha_diff,
                                          golden_is_finite(metrics) ? (double)metrics->changed : NAN};
    struct golden_result result = {PARITY_PASS, tier->name, *metrics};
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        double limit = isnan(settings->limits[measure]) ? tier->limits[measure] : settings->limits[measure];
        /* A NaN value is within no limit, and every tier has one. */
        bool broken = !isnan(limit) && !is_within(measure, values[measure], limit);
        result.criteria[measure] = (struct golden_criterion){values[measure], limit, broken};
        if (broken)
            result.verdict = PARITY_FAIL;
    }
    return result;
}
