/* CIELAB, in a form that vectorises. */
#ifndef PARITY_GOLDEN_CIELAB_H
#define PARITY_GOLDEN_CIELAB_H

#include <stdint.h>

#include "base/util.h"
#include "golden/dispatch.h"

/* Negative light is taken as no darker than this, which keeps every square finite. */
#define DARKEST (-1e12f)

struct lab {
    float lightness, a, b;
};

/* cbrtf does not vectorise. Negating and dividing the exponent by 3 gives x^(-1/3) within 4%, and three
 * Newton steps bring that to a float's precision. */
KERNEL float cube_root(float x)
{
    int32_t bits;
    float inverse;
    memcpy(&bits, &x, sizeof bits);
    bits = 0x54a23000 - (int32_t)((float)bits * (1.0f / 3));
    memcpy(&inverse, &bits, sizeof inverse);
    for (int step = 0; step < 3; step++)
        inverse *= 4.0f / 3 - x * inverse * inverse * (inverse * (1.0f / 3));
    return x * inverse * inverse;
}

/* The function f of CIELAB: a cube root, with a straight toe. */
KERNEL float lab_curve(float ratio)
{
    const float knee = 216.0f / 24389, slope = 841.0f / 108;
    float root = cube_root(MAX(ratio, knee)), toe = slope * MAX(ratio, DARKEST) + 4.0f / 29;
    return ratio > knee ? root : toe;
}

/* X, Y and Z are each divided by the white's. */
KERNEL struct lab lab_from_xyz(float x, float y, float z)
{
    float fx = lab_curve(x), fy = lab_curve(y), fz = lab_curve(z);
    return (struct lab){116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)};
}

#endif
