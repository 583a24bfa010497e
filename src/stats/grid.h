/* The pyramid of cells over a picture: 8, 16, 32... pixels a side, up to one cell for all of it.
 * An array over the grid holds the levels one after another, finest first, rows from the top, with three
 * channels to a cell. The cells of level 0 are the blocks. */
#ifndef PARITY_STATS_GRID_H
#define PARITY_STATS_GRID_H

#include "base/parity_types.h"
#include "stats/folds.h"

#define BLOCK_SIDE 8

struct level {
    uint32_t side, columns, rows;
    size_t first; /* cell */
};

struct grid {
    uint32_t width, height, level_count;
    size_t blocks, cells;
    struct level levels[PARITY_SCALES_MAX];
    struct lattice lattice;
};

struct level level_of_side(uint32_t width, uint32_t height, uint32_t side);
void grid_init(struct grid *grid, uint32_t width, uint32_t height);

/* Cells at the right and bottom edges are cut short. */
static inline uint32_t cell_extent(uint32_t picture_extent, uint32_t side, uint32_t index)
{
    return MIN(side, picture_extent - index * side);
}

static inline double cell_pixels(const struct grid *grid, const struct level *level, uint32_t x, uint32_t y)
{
    return (double)cell_extent(grid->width, level->side, x) * cell_extent(grid->height, level->side, y);
}

static inline size_t cell_at(const struct level *level, uint32_t x, uint32_t y)
{
    return level->first + (size_t)y * level->columns + x;
}

/* The one to four cells of the level below that make up (x, y). Returns how many. */
int cell_children(const struct level *below, uint32_t x, uint32_t y, size_t children[4]);

/* Fills each cell above level 0 with the sum of its blocks. */
void grid_sum_up(const struct grid *grid, double *values);

#endif
