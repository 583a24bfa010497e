#include "golden/tiers.h"

#include "base/util.h"

/* Any change to an 8-bit alpha is past this; rounding noise in a float one is not. */
#define HALF_STEP 0.5
/* So that 0.07% of 10,000 pixels is 7, though the product of the doubles falls just short. */
#define SHARE_ROUNDING (1 + 1e-12)

static const struct tier {
    const char *name;
    double ssim, delta_e, diff, alpha_diff, changed;
} tiers[TIER_COUNT] = {
    [TIER_FAMILY] = {"family", 0.998, 1, NAN, HALF_STEP, NAN},
    [TIER_LOCKDOWN] = {"lockdown", 0.9999, NAN, 1, HALF_STEP, NAN},
    [TIER_EXACT] = {"exact", NAN, NAN, NAN, NAN, 0},
    [TIER_NONE] = {"none", NAN, NAN, NAN, HALF_STEP, NAN},
};

struct golden_settings golden_defaults(void)
{
    struct golden_settings settings = {TIER_UNSTATED, .waived_outliers = NAN, .ppd = NAN};
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++)
        settings.limits[measure] = NAN;
    return settings;
}

const char *golden_tier_name(enum golden_tier tier)
{
    return tiers[tier].name;
}

static bool is_given(const struct golden_settings *settings, enum golden_measure measure)
{
    return !isnan(settings->limits[measure]);
}

static bool limits_errors(const struct golden_settings *settings)
{
    return is_given(settings, MEASURE_ABS_ERROR) || is_given(settings, MEASURE_REL_ERROR);
}

enum golden_tier golden_tier_of(const struct golden_settings *settings)
{
    if (settings->tier != TIER_UNSTATED)
        return settings->tier;
    return is_given(settings, MEASURE_FLIP) || limits_errors(settings) ? TIER_NONE : TIER_FAMILY;
}

int golden_settings_check(const struct golden_settings *settings, struct error *err)
{
    bool judges_colour = false;
    for (enum golden_measure measure = 0; measure < FIRST_ALLOWANCE_MEASURE; measure++)
        judges_colour |= measure != MEASURE_ALPHA_DIFF && is_given(settings, measure);
    if (settings->tier == TIER_EXACT && (judges_colour || is_given(settings, MEASURE_ALPHA_DIFF)))
        return error_set(err, PARITY_EINVAL,
                         "the exact tier has no thresholds; use family or lockdown to set one");
    if (settings->tier == TIER_NONE && !judges_colour)
        return error_set(err, PARITY_EINVAL,
                         "with no tier, nothing would be judged; give a threshold, such as max-flip");
    return PARITY_OK;
}

struct golden_rules golden_rules_for(const struct golden_settings *settings, uint64_t pixels, bool has_halves)
{
    enum golden_tier which = golden_tier_of(settings);
    const struct tier *tier = &tiers[which];
    struct golden_rules rules = {.rounds_halves = has_halves && which == TIER_LOCKDOWN &&
                                                  !is_given(settings, MEASURE_DIFF)};
    double *limits = memcpy(rules.limits, golden_defaults().limits, sizeof rules.limits);
    limits[MEASURE_SSIM] = tier->ssim;
    limits[MEASURE_DELTA_E] = tier->delta_e;
    limits[MEASURE_DIFF] = tier->diff;
    /* Errors are limited in alpha as in the other channels. */
    limits[MEASURE_ALPHA_DIFF] = which == TIER_NONE && limits_errors(settings) ? NAN : tier->alpha_diff;
    limits[MEASURE_CHANGED] = tier->changed;
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (is_given(settings, measure))
            limits[measure] = settings->limits[measure];
    if (settings->outliers_are_a_share)
        limits[MEASURE_OUTLIERS] = floor(limits[MEASURE_OUTLIERS] * (double)pixels * SHARE_ROUNDING);
    limits[MEASURE_OUTLIERS] = fmax(limits[MEASURE_OUTLIERS], settings->waived_outliers);
    return rules;
}
