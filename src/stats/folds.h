/* What the pattern test needs of a job. Its pushes are dealt into folds, and a plane keeps each fold's mean
 * picture, in grey.
 *
 * A large picture keeps one pixel of each square of a lattice. That still covers all of it, and leaves far
 * more pixels than the test needs. */
#ifndef PARITY_STATS_FOLDS_H
#define PARITY_STATS_FOLDS_H

#include <stdint.h>

#include "base/util.h"

#define FOLDS 16

struct lattice {
    uint32_t stride; /* a square's side: 1, 2, 4 or 8 */
    uint32_t columns, rows;
};

struct lattice lattice_of(uint32_t width, uint32_t height);

static inline size_t lattice_points(const struct lattice *lattice)
{
    return (size_t)lattice->columns * lattice->rows;
}

struct lattice_place {
    uint32_t x, y;
};

/* Its place in its square changes from one to the next, so that no regular pattern can hide between them.
 * State files depend on this. */
static inline struct lattice_place lattice_pixel(const struct lattice *lattice, uint32_t width,
                                                 uint32_t height, uint32_t column, uint32_t row)
{
    uint32_t stride = lattice->stride, mixed = (column ^ row << 16) * 0x9E3779B1u;
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6Bu;
    return (struct lattice_place){MIN(column * stride + (mixed >> 29 & (stride - 1)), width - 1),
                                  MIN(row * stride + (mixed >> 26 & (stride - 1)), height - 1)};
}

/* The weights differ so that a pattern of two colours shows too. */
static inline double grey_of(const double channels[3])
{
    return 0.3125 * channels[0] + 0.5 * channels[1] + 0.1875 * channels[2];
}

static inline float fold_blended(float held, double added, double share)
{
    return (float)(held + (added - held) * share);
}

#endif
