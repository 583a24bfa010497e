/* The figures of a parity_result. */
#ifndef PARITY_STATS_RESULT_H
#define PARITY_STATS_RESULT_H

#include "stats/hearing.h"

/* Undecided, with every figure unknown. */
void result_init(const struct hearing *hearing);
/* For an answer that no option would turn into a pass. */
void result_drop_advice(parity_result *result);

/* What a relative difference is relative to: |ref|, or where that is zero |test|, or 1. */
double difference_unit(double ref, double test);
/* The channel whose whole-picture difference is largest against its bounds. */
size_t result_clearest_channel(const parity_result *result);
/* Whether the whole picture's relative figures would mislead. */
bool result_is_near_zero(const parity_result *result);

static inline bool result_failed_by_pattern(const parity_result *result)
{
    return result->verdict == PARITY_FAIL && result->pattern.clarity > 1;
}

#endif
