/* How linear values become bytes on a screen. */
#ifndef PARITY_IMAGE_SHADING_H
#define PARITY_IMAGE_SHADING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct shading {
    int exposure;        /* in stops */
    double signed_range; /* black and white are minus and plus this; 0 for data that is light */
};

uint8_t shade(struct shading shading, float value);

/* No exposure, unless the picture would be nearly black or, like a furnace, clip. `spare` decides only where
 * `picture` is all zero. */
struct shading choose_shading(const float *picture, const float *spare, size_t values, bool may_be_depth);

/* Such as "shown at -3 EV". */
struct shading_text {
    char text[96];
};
struct shading_text shading_text(struct shading shading);

#endif
