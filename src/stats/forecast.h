/* How much more work a pass is likely to take. */
#ifndef PARITY_STATS_FORECAST_H
#define PARITY_STATS_FORECAST_H

#include "stats/survey.h"

enum growth {
    GROWTH_REF,
    GROWTH_TEST,
    GROWTH_BOTH,
};

/* The multiple of the growing sides' samples at which a pass is as likely as not. NaN if none would do. */
double forecast_work(const struct survey *survey, enum growth growth);

#endif
