/* What a user asks of a golden comparison, and the limits that follow from it. */
#ifndef PARITY_GOLDEN_TIERS_H
#define PARITY_GOLDEN_TIERS_H

#include "base/error.h"
#include "golden/metrics.h"

enum golden_tier {
    TIER_FAMILY,
    TIER_LOCKDOWN,
    TIER_EXACT,
    TIER_NONE,
    TIER_COUNT,
    TIER_UNSTATED, /* none beside a threshold that stands in for a tier; else family */
};

/* Each double is NaN unless it was given. */
struct golden_settings {
    enum golden_tier tier;
    double limits[MEASURE_COUNT];
    bool outliers_are_a_share; /* of the judged pixels; else their limit is a count */
    double waived_outliers;    /* this many are forgiven whatever the hard limits say */
    double ppd;
};

struct golden_settings golden_defaults(void);
const char *golden_tier_name(enum golden_tier tier);
enum golden_tier golden_tier_of(const struct golden_settings *settings);
/* Refuses settings that contradict each other, or that would judge nothing. */
int golden_settings_check(const struct golden_settings *settings, struct error *err);
/* has_halves: a file stores half floats. */
struct golden_rules golden_rules_for(const struct golden_settings *settings, uint64_t pixels,
                                     bool has_halves);

#endif
