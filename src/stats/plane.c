#include "stats/accumulator.h"

#define CACHE_LINE 64

const struct plane_array plane_arrays[PLANE_ARRAYS] = {
    {offsetof(struct plane, cells.mean), -LARGEST_STORED_MEAN, LARGEST_STORED_MEAN},
    {offsetof(struct plane, cells.m2), 0, LARGEST_STORED_M2},
    {offsetof(struct plane, cells.m3), -LARGEST_STORED_M3, LARGEST_STORED_M3},
};

double *plane_values(const struct plane *plane, const struct plane_array *array)
{
    return *(double *const *)((const char *)plane + array->offset);
}

size_t plane_bytes(const struct grid *grid)
{
    size_t bytes = grid->blocks * (sizeof(struct tile) + 3 * (3 * sizeof(double))) +
                   (PLANE_ARRAYS + FOLD_TOGETHER) * (3 * sizeof(double)) * grid->cells +
                   FOLD_TOGETHER * sizeof(struct band_report) * grid->levels[0].rows;
    return divide_up(bytes, CACHE_LINE) * CACHE_LINE;
}

void plane_lay_out(struct plane *plane, const struct grid *grid, void *memory)
{
    size_t cell_values = 3 * grid->cells, block_values = 3 * grid->blocks;
    plane->tiles = memory;
    double *next = (double *)(plane->tiles + grid->blocks);
    for (size_t i = 0; i < PLANE_ARRAYS; i++, next += cell_values)
        *(double **)((char *)plane + plane_arrays[i].offset) = next;
    plane->blocks = (struct block_sums){next, next + block_values, next + 2 * block_values};
    next += 3 * block_values;
    struct band_report *bands = (struct band_report *)(next + FOLD_TOGETHER * cell_values);
    for (size_t i = 0; i < FOLD_TOGETHER; i++) {
        plane->scanned[i] = next + i * cell_values;
        plane->bands[i] = bands + i * grid->levels[0].rows;
    }
}

/* The part of a picture's row that lies in one tile. */
struct row_piece {
    struct tile *tile;
    size_t in_tile, in_row, bytes;
};

static struct row_piece row_piece(const struct plane *plane, uint32_t column, uint32_t y)
{
    const struct grid *grid = &plane->job->grid;
    return (struct row_piece){&plane->tiles[cell_at(grid->levels, column, y / BLOCK_SIDE)],
                              y % BLOCK_SIDE * TILE_LANES, column * TILE_LANES,
                              3 * sizeof(double) * cell_extent(grid->width, BLOCK_SIDE, column)};
}

void plane_get_row(const struct plane *plane, uint32_t y, double *mean, double *m2)
{
    for (uint32_t column = 0; column < plane->job->grid.levels[0].columns; column++) {
        struct row_piece piece = row_piece(plane, column, y);
        if (mean)
            memcpy(mean + piece.in_row, piece.tile->mean + piece.in_tile, piece.bytes);
        if (m2)
            memcpy(m2 + piece.in_row, piece.tile->m2 + piece.in_tile, piece.bytes);
    }
}

void plane_set_row(struct plane *plane, uint32_t y, const double *mean, const double *m2)
{
    for (uint32_t column = 0; column < plane->job->grid.levels[0].columns; column++) {
        struct row_piece piece = row_piece(plane, column, y);
        memcpy(piece.tile->mean + piece.in_tile, mean + piece.in_row, piece.bytes);
        memcpy(piece.tile->m2 + piece.in_tile, m2 + piece.in_row, piece.bytes);
    }
}

void plane_summarise(struct plane *plane)
{
    plane->job->kernels->summarise(plane->tiles, plane->job->grid.blocks, plane->blocks);
}

void band_report_add(struct band_report *report, struct block_sums sums, size_t blocks)
{
    double m2 = 0, magnitude = 0;
    for (size_t i = 0; i < 3 * blocks; i += 3) {
        m2 += sums.m2[i] + sums.m2[i + 1] + sums.m2[i + 2];
        magnitude += sums.magnitude[i] + sums.magnitude[i + 1] + sums.magnitude[i + 2];
    }
    report->m2 += m2;
    report->magnitude += magnitude;
}

static void merge_tile(struct tile *restrict into, const struct tile *restrict other, struct blend blend)
{
    for (size_t i = 0; i < TILE_VALUES; i++) {
        double delta = other->mean[i] - into->mean[i];
        into->m2[i] += other->m2[i] + delta * delta * blend.gain;
        into->mean[i] += delta * blend.share;
    }
}

void plane_merge(struct plane *into, const struct plane *other, struct blend blend)
{
    const struct grid *grid = &into->job->grid;
    for (size_t block = 0; block < grid->blocks; block++)
        merge_tile(&into->tiles[block], &other->tiles[block], blend);
    moments_merge(&into->cells, &other->cells, 3 * grid->cells, blend);
    plane_summarise(into);
}
