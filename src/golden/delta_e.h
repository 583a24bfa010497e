#ifndef PARITY_GOLDEN_DELTA_E_H
#define PARITY_GOLDEN_DELTA_E_H

#include "golden/dispatch.h"
#include "golden/tile.h"

/* How each pixel in one row of a tile differs. */
struct row_differences {
    _Alignas(64) float delta_e_squared[TILE_WIDTH]; /* CIE 1976 */
    float colour_levels[TILE_WIDTH];                /* the largest of R, G and B */
    float alpha_levels[TILE_WIDTH];
    int32_t changed[TILE_WIDTH]; /* at all, even by less than levels can show */
};

void compare_row(const struct tile *a, const struct tile *b, int row, struct row_differences *differences,
                 enum vector_width vectors);

#endif
