/* A result's differences, as a person reads them. */
#ifndef PARITY_REPORT_DIFFERENCES_H
#define PARITY_REPORT_DIFFERENCES_H

#include "base/figures.h"
#include "base/parity_types.h"

const char *channel_name(size_t channel);

/* "+1.02% ± 0.20%", or with both ends when the bounds are lopsided. */
struct bounded {
    char text[112];
};
struct bounded bounded_difference(const parity_result *result, size_t channel);

#endif
