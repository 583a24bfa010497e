#ifndef PARITY_GOLDEN_SSIM_H
#define PARITY_GOLDEN_SSIM_H

#include "golden/dispatch.h"
#include "golden/tile.h"

#define SSIM_MOMENTS 4

struct ssim_scratch {
    _Alignas(64) double moments[SSIM_MOMENTS][TILE_ROWS][TILE_STRIDE];
};

/* The sum of 1 - SSIM over R, G and B and the tile's first columns x rows windows.
 * All SSIM arithmetic is under this one function, which is never inlined, so that a profiler can count it. */
double ssim_loss(const struct tile *a, const struct tile *b, int columns, int rows,
                 struct ssim_scratch *scratch, enum vector_width vectors);

#endif
