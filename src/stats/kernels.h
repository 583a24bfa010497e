/* The loops that touch every pixel, built once for each instruction set. Each does the same operations in
 * the same order on every value, so all give the same bits.
 *
 * An accumulator keeps each 8x8 block's values together, as a tile. Folding then walks memory in one
 * stream, and a block's sums are ready while its values are still in registers. */
#ifndef PARITY_STATS_KERNELS_H
#define PARITY_STATS_KERNELS_H

#include "stats/moments.h"

#define TILE_LANES ((size_t)3 * BLOCK_SIDE) /* values in one row of a tile */
#define TILE_VALUES (TILE_LANES * BLOCK_SIDE)

/* Values beyond the picture's edge stay zero. */
struct tile {
    double mean[TILE_VALUES], m2[TILE_VALUES];
};

/* Sums over each block's pixels, three channels to a block. */
struct block_sums {
    double *m2;        /* of max(0, M2) */
    double *square;    /* of mean^2 */
    double *magnitude; /* of |mean| */
};

static inline struct block_sums block_sums_from(const struct block_sums *sums, size_t block)
{
    return (struct block_sums){sums->m2 + 3 * block, sums->square + 3 * block, sums->magnitude + 3 * block};
}

/* A run of whole blocks, side by side in a push. */
struct strip {
    const void *values;  /* a batch, or sums of samples */
    const void *squares; /* sums of squared samples; NULL for a batch */
    size_t stride;       /* values from one row to the next */
    size_t blocks;
    parity_precision precision;
    double samples; /* in the sums */
};

#define POINTS_IN_RUN 256 /* at most */

/* Part of a row of the lattice, in a push's plane. */
struct point_run {
    const struct grid *grid;
    const void *values;
    uint32_t channels;
    parity_precision precision;
    double samples; /* in a value: 1 for a batch */
    uint32_t row, first, count;
};

struct kernels {
    const char *name;
    /* Writes the sum of each block's pixel means: not finite if any input is out of range. Returns how many
     * values have less variance than is possible, which shows cancellation. */
    size_t (*scan)(const struct strip *strip, double *sums);
    /* Folds the strip in, and writes each block's sum of roots. False if it no longer has the scanned sums;
     * what is not finite is then cleared. */
    bool (*fold)(const struct strip *strip, const double *scanned, struct blend blend, struct tile *tiles,
                 struct block_sums out, double *roots);
    /* Blends the points into a fold, leaving out what is not finite. */
    void (*blend_points)(const struct point_run *run, double share, float *fold);
    /* The sums that fold would have left. */
    void (*summarise)(const struct tile *tiles, size_t blocks, struct block_sums out);
};

/* What this processor runs, slowest first, ending in NULL. */
void kernels_supported(const struct kernels *list[4]);
/* The fastest, or the one named by $PARITY_KERNELS if that is supported. */
const struct kernels *kernels_default(void);

#endif
