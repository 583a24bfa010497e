#include "stats/accumulator.h"

#define CACHE_LINE 64

const struct plane_array plane_arrays[PLANE_ARRAYS] = {
    {offsetof(struct plane, cells.mean), -LARGEST_STORED_MEAN, LARGEST_STORED_MEAN},
    {offsetof(struct plane, cells.m2), 0, LARGEST_STORED_M2},
    {offsetof(struct plane, cells.m3), -LARGEST_STORED_M3, LARGEST_STORED_M3},
    {offsetof(struct plane, roots.mean), -LARGEST_STORED_ROOT, LARGEST_STORED_ROOT},
    {offsetof(struct plane, roots.m2), 0, LARGEST_STORED_ROOT_M2},
    {offsetof(struct plane, roots.m3), -LARGEST_STORED_ROOT_M3, LARGEST_STORED_ROOT_M3},
};

double *plane_values(const struct plane *plane, const struct plane_array *array)
{
    return *(double *const *)((const char *)plane + array->offset);
}

static size_t tiles_in_row(const struct grid *grid, uint32_t width)
{
    return divide_up(grid->levels[0].columns, blocks_in_tile(width));
}

size_t plane_tile_count(const struct plane *plane)
{
    return tiles_in_row(&plane->job->grid, plane->width) * plane->job->grid.levels[0].rows;
}

size_t plane_bytes(const struct grid *grid, uint32_t width)
{
    size_t bytes = tiles_in_row(grid, width) * grid->levels[0].rows * sizeof(struct tile) +
                   3 * (3 * sizeof(double)) * grid->blocks +
                   (PLANE_ARRAYS + 2 * FOLD_TOGETHER) * (3 * sizeof(double)) * grid->cells +
                   (2 + FOLD_TOGETHER) * sizeof(double) * grid->cells +
                   FOLDS * sizeof(float) * lattice_points(&grid->lattice) +
                   FOLD_TOGETHER * sizeof(struct band_report) * grid->levels[0].rows;
    return divide_up(bytes, CACHE_LINE) * CACHE_LINE;
}

void plane_lay_out(struct plane *plane, const struct grid *grid, void *memory)
{
    size_t cell_values = 3 * grid->cells, block_values = 3 * grid->blocks;
    plane->tiles = memory;
    double *next = (double *)(plane->tiles + plane_tile_count(plane));
    for (size_t i = 0; i < PLANE_ARRAYS; i++, next += cell_values)
        *(double **)((char *)plane + plane_arrays[i].offset) = next;
    plane->blocks = (struct block_sums){next, next + block_values, next + 2 * block_values};
    next += 3 * block_values;
    for (size_t i = 0; i < FOLD_TOGETHER; i++, next += cell_values)
        plane->pushed_roots[i] = next;
    plane->increments = (struct increments){next, next + grid->cells};
    next += 2 * grid->cells;
    for (size_t i = 0; i < FOLD_TOGETHER; i++, next += grid->cells)
        plane->totals_after[i] = next;
    for (size_t i = 0; i < FOLDS; i++)
        plane->folds[i] = (float *)next + i * lattice_points(&grid->lattice);
    next += FOLDS / 2 * lattice_points(&grid->lattice);
    struct band_report *bands = (struct band_report *)(next + FOLD_TOGETHER * cell_values);
    for (size_t i = 0; i < FOLD_TOGETHER; i++) {
        plane->scanned[i] = next + i * cell_values;
        plane->bands[i] = bands + i * grid->levels[0].rows;
    }
}

static struct tile *tile_at(const struct plane *plane, uint32_t x, uint32_t y)
{
    return &plane
                ->tiles[y * tiles_in_row(&plane->job->grid, plane->width) + x / blocks_in_tile(plane->width)];
}

uint32_t plane_blocks_in(const struct plane *plane, size_t tiles, uint32_t x)
{
    return (uint32_t)MIN(tiles * blocks_in_tile(plane->width), plane->job->grid.levels[0].columns - x);
}

/* Makes three channels of each of the values, which are `step` apart. */
static void repeat(double *restrict into, const double *restrict values, size_t count, size_t step)
{
    for (size_t i = 0; i < count; i++)
        into[3 * i] = into[3 * i + 1] = into[3 * i + 2] = values[step * i];
}

static void take_first_channel(double *restrict into, size_t step, const double *restrict values,
                               size_t count)
{
    for (size_t i = 0; i < count; i++)
        into[step * i] = values[3 * i];
}

const struct tile *plane_block(const struct plane *plane, size_t block, struct tile *room)
{
    if (plane->width > 1)
        return &plane->tiles[block];
    uint32_t columns = plane->job->grid.levels[0].columns, x = (uint32_t)(block % columns);
    const struct tile *tile = tile_at(plane, x, (uint32_t)(block / columns));
    repeat(room->mean, tile->mean + x % 3, TILE_VALUES / 3, 3);
    repeat(room->m2, tile->m2 + x % 3, TILE_VALUES / 3, 3);
    return room;
}

struct pixel plane_pixel(const struct plane *plane, uint32_t x, uint32_t y)
{
    uint32_t column = x / BLOCK_SIDE;
    size_t i = y % BLOCK_SIDE * TILE_LANES + x % BLOCK_SIDE * (size_t)3;
    struct pixel pixel;
    if (plane->width > 1) {
        const struct tile *tile = &plane->tiles[cell_at(plane->job->grid.levels, column, y / BLOCK_SIDE)];
        memcpy(pixel.mean, tile->mean + i, sizeof pixel.mean);
        memcpy(pixel.m2, tile->m2 + i, sizeof pixel.m2);
    } else {
        const struct tile *tile = tile_at(plane, column, y / BLOCK_SIDE);
        repeat(pixel.mean, tile->mean + i + column % 3, 1, 0);
        repeat(pixel.m2, tile->m2 + i + column % 3, 1, 0);
    }
    return pixel;
}

/* A strip's sums as the kernels leave them for a plane of one channel: one to a block. */
struct single_sums {
    double m2[3 * STRIP_TILES], square[3 * STRIP_TILES], magnitude[3 * STRIP_TILES];
};

static struct block_sums sums_in(struct single_sums *sums)
{
    return (struct block_sums){sums->m2, sums->square, sums->magnitude};
}

static void repeat_sums(struct block_sums into, const struct single_sums *sums, size_t blocks)
{
    repeat(into.m2, sums->m2, blocks, 1);
    repeat(into.square, sums->square, blocks, 1);
    repeat(into.magnitude, sums->magnitude, blocks, 1);
}

size_t plane_scan(const struct plane *plane, const struct strip *strip, uint32_t x, uint32_t y, size_t slot)
{
    double *scanned = plane->scanned[slot] + 3 * cell_at(plane->job->grid.levels, x, y),
           single[3 * STRIP_TILES];
    if (plane->width > 1)
        return plane->job->kernels->scan(strip, scanned);
    size_t cancelled = plane->job->kernels->scan(strip, single);
    repeat(scanned, single, plane_blocks_in(plane, strip->blocks, x), 1);
    return 3 * cancelled;
}

bool plane_fold(const struct plane *plane, const struct strip *strip, uint32_t x, uint32_t y, size_t slot,
                struct blend blend)
{
    size_t block = cell_at(plane->job->grid.levels, x, y);
    const double *scanned = plane->scanned[slot] + 3 * block;
    double *roots = plane->pushed_roots[slot] + 3 * block;
    struct block_sums out = block_sums_from(&plane->blocks, block);
    if (plane->width > 1)
        return plane->job->kernels->fold(strip, scanned, blend, plane->tiles + block, out, roots);
    size_t blocks = plane_blocks_in(plane, strip->blocks, x);
    double single[3 * STRIP_TILES] = {0}, single_roots[3 * STRIP_TILES];
    struct single_sums sums;
    take_first_channel(single, 1, scanned, blocks);
    bool intact =
        plane->job->kernels->fold(strip, single, blend, tile_at(plane, x, y), sums_in(&sums), single_roots);
    repeat_sums(out, &sums, blocks);
    repeat(roots, single_roots, blocks, 1);
    return intact;
}

/* One block's part of a row of pixels, out of a tile's means or M2, or into them. */
static void get_piece(const struct plane *plane, double *row, const double *tile, uint32_t column, uint32_t y)
{
    size_t pixels = cell_extent(plane->job->grid.width, BLOCK_SIDE, column);
    tile += y % BLOCK_SIDE * TILE_LANES;
    if (plane->width > 1)
        memcpy(row + column * TILE_LANES, tile, 3 * sizeof *row * pixels);
    else
        repeat(row + column * TILE_LANES, tile + column % 3, pixels, 3);
}

static void set_piece(const struct plane *plane, const double *row, double *tile, uint32_t column, uint32_t y)
{
    size_t pixels = cell_extent(plane->job->grid.width, BLOCK_SIDE, column);
    tile += y % BLOCK_SIDE * TILE_LANES;
    if (plane->width > 1)
        memcpy(tile, row + column * TILE_LANES, 3 * sizeof *row * pixels);
    else
        take_first_channel(tile + column % 3, 3, row + column * TILE_LANES, pixels);
}

void plane_get_row(const struct plane *plane, uint32_t y, double *mean, double *m2)
{
    for (uint32_t column = 0; column < plane->job->grid.levels[0].columns; column++) {
        const struct tile *tile = tile_at(plane, column, y / BLOCK_SIDE);
        if (mean)
            get_piece(plane, mean, tile->mean, column, y);
        if (m2)
            get_piece(plane, m2, tile->m2, column, y);
    }
}

void plane_set_row(struct plane *plane, uint32_t y, const double *mean, const double *m2)
{
    for (uint32_t column = 0; column < plane->job->grid.levels[0].columns; column++) {
        struct tile *tile = tile_at(plane, column, y / BLOCK_SIDE);
        set_piece(plane, mean, tile->mean, column, y);
        set_piece(plane, m2, tile->m2, column, y);
    }
}

static void summarise_blocks(struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    if (plane->width > 1) {
        plane->job->kernels->summarise(plane->tiles, grid->blocks, plane->blocks);
        return;
    }
    for (uint32_t y = 0; y < grid->levels[0].rows; y++) {
        for (uint32_t x = 0; x < grid->levels[0].columns; x += blocks_in_tile(1)) {
            struct single_sums sums;
            plane->job->kernels->summarise(tile_at(plane, x, y), 1, sums_in(&sums));
            repeat_sums(block_sums_from(&plane->blocks, cell_at(grid->levels, x, y)), &sums,
                        plane_blocks_in(plane, 1, x));
        }
    }
}

static void summarise_into(struct plane *plane, double *totals)
{
    summarise_blocks(plane);
    increments_sum_blocks(totals, plane->blocks, plane->job->grid.blocks, plane->width);
    increments_sum_up(totals, &plane->job->grid);
}

void plane_summarise(struct plane *plane)
{
    summarise_into(plane, plane->increments.total);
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

static void merge_folds(struct plane *into, const struct plane *other)
{
    size_t points = lattice_points(&into->job->grid.lattice);
    for (size_t from = 0; from < FOLDS; from++) {
        size_t to = merged_fold(into->job, other->job, from);
        uint64_t held = into->job->fold_samples[to], added = other->job->fold_samples[from];
        if (!added)
            continue;
        double share = blend_of((double)held, (double)added).share;
        for (size_t i = 0; i < points; i++)
            into->folds[to][i] = fold_blended(into->folds[to][i], other->folds[from][i], share);
    }
}

void plane_merge(struct plane *into, const struct plane *other, struct dof_step pooled,
                 struct dof_step between)
{
    const struct accumulator *ours = into->job, *theirs = other->job;
    const struct grid *grid = &ours->grid;
    struct blend blend = blend_of((double)ours->weights.total, (double)theirs->weights.total);
    for (size_t i = 0, count = plane_tile_count(into); i < count; i++)
        merge_tile(&into->tiles[i], &other->tiles[i], blend);
    moments_merge(&into->cells, &other->cells, 3 * grid->cells, blend);
    if (theirs->root_weights.count)
        moments_merge(&into->roots, &other->roots, 3 * grid->cells,
                      blend_of((double)ours->root_weights.total, (double)theirs->root_weights.total));
    merge_folds(into, other);
    increments_pool(into->increments, other->increments, grid->cells, pooled);
    summarise_into(into, into->totals_after[0]);
    increments_step(into->increments, into->totals_after[0], grid->cells, between);
}
