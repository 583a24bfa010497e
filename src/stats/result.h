/* Building a parity_result. */
#ifndef PARITY_STATS_RESULT_H
#define PARITY_STATS_RESULT_H

#include "base/figures.h"
#include "stats/accumulator.h"

/* Undecided, with every figure unknown. ref may be NULL. */
void result_init(parity_result *result, const parity_question *question, const struct accumulator *ref,
                 const struct accumulator *test);
void result_conclude(parity_result *result, parity_verdict verdict, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Ends the summary with a caveat, once, for those who read nothing else. */
void result_qualify(parity_result *result, const char *caveat);
void result_warn(parity_result *result, const char *code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

const char *channel_name(size_t channel);

/* What a relative difference is relative to: |ref|, or where that is zero |test|, or 1. */
double difference_unit(double ref, double test);
/* The channel whose whole-picture difference is largest against its bounds. */
size_t result_clearest_channel(const parity_result *result);

/* "+1.02% ± 0.20%", or with both ends when the bounds are lopsided. */
struct bounded {
    char text[112];
};
struct bounded bounded_difference(const parity_result *result, size_t channel);

/* The median, as numpy has it. Reorders the values; NaN for none. */
double median(double *values, size_t count);

#endif
