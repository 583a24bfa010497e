/* The sRGB curve of IEC 61966-2-1. It carries on past 1 and is mirrored below 0, so it loses nothing. */
#ifndef PARITY_IMAGE_SRGB_H
#define PARITY_IMAGE_SRGB_H

#include <math.h>
#include <stdint.h>

static inline double srgb_from_linear(double linear)
{
    double size = fabs(linear);
    return copysign(size <= 0.0031308 ? 12.92 * size : 1.055 * pow(size, 1 / 2.4) - 0.055, linear);
}

static inline double linear_from_srgb(double encoded)
{
    double size = fabs(encoded);
    return copysign(size <= 0.04045 ? size / 12.92 : pow((size + 0.055) / 1.055, 2.4), encoded);
}

/* For display: clipped to 0...255, and NaN is black. */
static inline uint8_t srgb_byte(double linear)
{
    return linear >= 1 ? 255 : linear > 0 ? (uint8_t)lround(255 * srgb_from_linear(linear)) : 0;
}

#endif
