/* The compact form of a state file, for references that are kept in version control. Its reals are the
 * leading bytes of doubles, and so have their whole range. */
#ifndef PARITY_STORE_COMPACT_H
#define PARITY_STORE_COMPACT_H

#include "stats/plane.h"

#define COMPACT_MEAN_BYTES 5   /* which hold any float exactly */
#define COMPACT_SPREAD_BYTES 3 /* of M2 and M3 */

/* A finite value's leading bytes, rounded to the nearest, and back. */
static inline uint64_t leading_bytes(double value, size_t bytes)
{
    uint64_t bits, dropped = 8 * (sizeof value - bytes);
    memcpy(&bits, &value, sizeof bits);
    return (bits + (UINT64_C(1) << dropped) / 2) >> dropped;
}

static inline double from_leading_bytes(uint64_t leading, size_t bytes)
{
    double value;
    leading <<= 8 * (sizeof value - bytes);
    memcpy(&value, &leading, sizeof value);
    return value;
}

bool tiles_are_alike_when_compact(const struct tile *a, const struct tile *b);

/* A point of the lattice: each fold is the pixel's grey mean, plus its offset in steps. */
struct compact_point {
    float step;
    int8_t offsets[FOLDS];
};

struct compact_point compact_point_of(const struct plane *plane, size_t point);
/* Needs the plane's pixels and the job's fold_samples. */
void compact_point_restore(struct plane *plane, size_t point, const struct compact_point *compact);

#endif
