/* Powers that vectorise, as libm's do not, and that give the same bits on every machine. */
#ifndef PARITY_GOLDEN_VECTOR_MATH_H
#define PARITY_GOLDEN_VECTOR_MATH_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "golden/dispatch.h"

#define FLOAT_MANTISSA_BITS 23
#define FLOAT_EXPONENT_BIAS 127

KERNEL uint32_t bits_of_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

KERNEL float float_of_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Splits x into 2^whole m, with m within a factor of sqrt(2) of 1, and sums ln m = 2 atanh((m - 1) / (m +
 * 1)). */
KERNEL float binary_logarithm(float x)
{
    int32_t whole = (int32_t)(bits_of_float(x) - bits_of_float((float)M_SQRT1_2)) >> FLOAT_MANTISSA_BITS;
    float m = float_of_bits(bits_of_float(x) - ((uint32_t)whole << FLOAT_MANTISSA_BITS));
    float t = (m - 1) / (m + 1), t2 = t * t;
    return (float)whole + (float)(2 / M_LN2) * t * (1 + t2 * (1.0f / 3 + t2 * (1.0f / 5 + t2 * (1.0f / 7))));
}

/* Splits off the nearest whole power, and sums the series of exp for the rest. x lies within 126 of 0. */
KERNEL float binary_power(float x)
{
    int32_t biased = (int32_t)(x + (FLOAT_EXPONENT_BIAS + 0.5f));
    float r = (x - (float)(biased - FLOAT_EXPONENT_BIAS)) * (float)M_LN2;
    float rest =
        1 + r * (1 + r * (1.0f / 2 + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720))))));
    return float_of_bits((uint32_t)biased << FLOAT_MANTISSA_BITS) * rest;
}

/* For an exponent from 0 to 1. A base under 1e-30 gives 0. */
KERNEL float fractional_power(float base, float exponent)
{
    const float least = 1e-30f;
    float power = binary_power(exponent * binary_logarithm(base > least ? base : least));
    return base > least ? power : 0;
}

#endif
