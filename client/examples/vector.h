/* Points, directions and colours. The tracer uses only + - * / and sqrt, which IEEE 754 defines to the
 * last bit, so a seed gives the same picture on every machine. */
#ifndef TRACER_VECTOR_H
#define TRACER_VECTOR_H

#include <math.h>

typedef struct vec {
    double x, y, z;
} vec;

static inline vec add(vec a, vec b)
{
    return (vec){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec subtract(vec a, vec b)
{
    return (vec){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec multiply(vec a, vec b)
{
    return (vec){a.x * b.x, a.y * b.y, a.z * b.z};
}

static inline vec scale(vec a, double factor)
{
    return (vec){a.x * factor, a.y * factor, a.z * factor};
}

static inline double dot(vec a, vec b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec normalize(vec a)
{
    return scale(a, 1 / sqrt(dot(a, a)));
}

static inline double largest(vec a)
{
    double xy = a.x > a.y ? a.x : a.y;
    return xy > a.z ? xy : a.z;
}

#endif
