/* LDR FLIP on a cache-sized piece of two pictures, at one exposure. */
#ifndef PARITY_GOLDEN_FLIP_TILE_H
#define PARITY_GOLDEN_FLIP_TILE_H

#include "golden/dispatch.h"
#include "golden/flip_filters.h"
#include "golden/tile.h"

#define FLIP_TILE_WIDTH 128
#define FLIP_TILE_HEIGHT 64

/* The gain that stands for no exposure and no tone mapping. */
#define FLIP_AS_STORED 0.0f

struct flip_pair {
    struct tile_source expected, actual;
    struct flip_filters filters;
    enum vector_width vectors;
};

struct flip_tile {
    int left, top, columns, rows;
    _Alignas(64) float errors[FLIP_TILE_HEIGHT][FLIP_TILE_WIDTH];
    float planes[]; /* scratch: both pictures, with the margin that the filters reach */
};

/* A multiple of a tile's alignment. */
size_t flip_tile_bytes(const struct flip_filters *filters);

/* Raises each of the tile's errors to FLIP's for the pictures times gain, tone mapped. */
void flip_tile_raise_errors(struct flip_tile *tile, const struct flip_pair *pair, float gain);

#endif
