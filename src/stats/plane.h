/* Up to three channels of one of a job's layers. A narrower plane repeats its last channel, so every loop is
 * three wide, and a channel has the same bits whatever lies beside it.
 *
 * Only the tiles of a plane of one channel are not repeated: each holds three blocks, where others hold three
 * channels. */
#ifndef PARITY_STATS_PLANE_H
#define PARITY_STATS_PLANE_H

#include "base/layers.h"
#include "stats/increments.h"

#define FOLD_TOGETHER 4 /* pushes that one pass over a plane can take */

/* What a band of blocks reports from a parallel pass. */
struct band_report {
    size_t cancelled;
    bool torn;
    double m2, magnitude;
};

struct plane {
    const struct accumulator *job;
    uint32_t layer, first, width; /* its channels in that layer */

    struct tile *tiles;
    struct moments cells;
    struct moments roots;     /* as cells, of each pushed pixel's fourth root, with its sign */
    float *folds[FOLDS];      /* over the lattice, in rows */
    struct block_sums blocks; /* derived from the tiles */
    struct increments increments;

    /* Room for pushes between their check and their fold. */
    double *scanned[FOLD_TOGETHER], *pushed_roots[FOLD_TOGETHER];
    double *totals_after[FOLD_TOGETHER]; /* the increments' totals, with each push in */
    struct band_report *bands[FOLD_TOGETHER];
};

/* The arrays over the grid that a job's file must hold besides the pixels, and the values that each can have.
 */
struct plane_array {
    size_t offset; /* of its pointer in a plane */
    double least, most;
};
enum {
    CELL_MEANS,
    CELL_M2,
    CELL_M3,
    ROOT_MEANS,
    ROOT_M2,
    ROOT_M3,
    PLANE_ARRAYS
};
extern const struct plane_array plane_arrays[PLANE_ARRAYS];
double *plane_values(const struct plane *plane, const struct plane_array *array);

/* Above what 2^53 samples of the largest float give, and low enough that no query overflows. */
#define LARGEST_STORED_MEAN 1e39
#define LARGEST_STORED_M2 1e95
#define LARGEST_STORED_M3 1e135
#define LARGEST_STORED_SCATTER 1e210
#define LARGEST_STORED_ROOT 1e10
#define LARGEST_STORED_ROOT_M2 1e37
#define LARGEST_STORED_ROOT_M3 1e48

/* The memory must be zero, and aligned like a page or like the end of another plane's. */
size_t plane_bytes(const struct grid *grid, uint32_t width);
void plane_lay_out(struct plane *plane, const struct grid *grid, void *memory);

static inline uint32_t blocks_in_tile(uint32_t width)
{
    return width == 1 ? PLANE_CHANNELS : 1;
}

size_t plane_tile_count(const struct plane *plane);
/* A block's own three channels: in place, or else copied into `room`. */
const struct tile *plane_block(const struct plane *plane, size_t block, struct tile *room);

struct pixel {
    double mean[3], m2[3];
};

struct pixel plane_pixel(const struct plane *plane, uint32_t x, uint32_t y);

/* The kernels, for a strip of at most STRIP_TILES if they hold three blocks each. It starts at the block
 * (x, y), and the scanned sums and the roots are those in `slot`. */
#define STRIP_TILES 8
size_t plane_scan(const struct plane *plane, const struct strip *strip, uint32_t x, uint32_t y, size_t slot);
bool plane_fold(const struct plane *plane, const struct strip *strip, uint32_t x, uint32_t y, size_t slot,
                struct blend blend);
/* In that many tiles from block x on. */
uint32_t plane_blocks_in(const struct plane *plane, size_t tiles, uint32_t x);

/* A row of pixels, three values each. The readers' pointers may be NULL. */
void plane_get_row(const struct plane *plane, uint32_t y, double *mean, double *m2);
void plane_set_row(struct plane *plane, uint32_t y, const double *mean, const double *m2);
/* Brings the block sums and the increments' totals up to date after the tiles were set. */
void plane_summarise(struct plane *plane);
/* Before the jobs' own weights are merged. The steps are of pooling the two, and of what lies between them.
 */
void plane_merge(struct plane *into, const struct plane *other, struct dof_step pooled,
                 struct dof_step between);

/* Adds the block sums of a run of blocks to a band's totals. */
void band_report_add(struct band_report *report, struct block_sums sums, size_t blocks);

#endif
