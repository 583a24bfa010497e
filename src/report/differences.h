/* A result's differences, as a person reads them: relative, or near a mean of zero absolute. */
#ifndef PARITY_REPORT_DIFFERENCES_H
#define PARITY_REPORT_DIFFERENCES_H

#include <stdbool.h>

#include "base/figures.h"
#include "base/parity_types.h"

/* Of the result's figures. */
uint32_t channel_count(const parity_result *result);
const char *channel_name(const parity_result *result, size_t channel);
/* "the whole picture", unless a region or a mask leaves some out. */
const char *whole_name(const parity_result *result);

/* "+1.02% ± 0.20%", or with both ends when the bounds are lopsided. */
struct bounded {
    char text[112];
};
struct bounded bounded_difference(const parity_result *result, size_t channel);
struct bounded layer_difference(const parity_layer_result *layer);

struct figure whole_difference(const parity_result *result, size_t channel);
struct figure region_difference(const parity_result *result, size_t region);
struct figure scale_bound(const parity_result *result, size_t scale);
/* The smallest difference that the whole picture would have shown. */
struct figure visible_overall(const parity_result *result);

#endif
