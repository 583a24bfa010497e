#ifndef PARITY_STATS_MEDIAN_H
#define PARITY_STATS_MEDIAN_H

#include <stddef.h>

/* Reorders the values. NaN if there are none. */
double median(double *values, size_t count);

#endif
