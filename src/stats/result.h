/* The figures of a parity_result. */
#ifndef PARITY_STATS_RESULT_H
#define PARITY_STATS_RESULT_H

#include "stats/accumulator.h"

/* Undecided, with every figure unknown. ref may be NULL. */
void result_init(parity_result *result, const parity_question *question, const struct accumulator *ref,
                 const struct accumulator *test);

/* What a relative difference is relative to: |ref|, or where that is zero |test|, or 1. */
double difference_unit(double ref, double test);
/* The channel whose whole-picture difference is largest against its bounds. */
size_t result_clearest_channel(const parity_result *result);

#endif
