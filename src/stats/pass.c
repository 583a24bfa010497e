#include "stats/pass.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <xxhash.h>

#define PARALLEL_BLOCKS 4096 /* below this, waking a thread costs more than it saves */
#define CACHED_BLOCKS 32     /* tiles that stay in cache while each push is folded into them */

static_assert(MAX(CACHED_BLOCKS, 3 * STRIP_TILES) * BLOCK_SIDE <= POINTS_IN_RUN,
              "a strip is one run of points");

/* A push's pixels for one plane. */
struct pushed_plane {
    const struct push *push;
    const char *values, *squares;
    uint32_t width; /* channels */
};

/* Blocks that the kernels cannot read in place: padded with zeros at the picture's edge, and three wide. */
struct gathered {
    double values[STRIP_TILES * TILE_VALUES], squares[STRIP_TILES * TILE_VALUES];
};

static size_t value_bytes(const struct push *push)
{
    return push->precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
}

static struct pushed_plane pushed_plane(const struct pass *pass, size_t slot, const struct plane *plane)
{
    const struct push *push = pass->pushes[slot].push;
    size_t channel = pass->pushes[slot].first_channel[plane->layer] + plane->first;
    size_t offset = channel * push->width * push->height * value_bytes(push);
    return (struct pushed_plane){push, (const char *)push->values + offset,
                                 push->kind == PARITY_SUMS ? (const char *)push->squares + offset : NULL,
                                 plane->width};
}

/* A row of whole tiles, from a row of one channel: three blocks side by side become each tile's three lanes.
 */
static inline void interleave(char *restrict into, const char *restrict from, size_t tiles, size_t size)
{
    for (size_t tile = 0; tile < tiles; tile++, into += TILE_LANES * size, from += TILE_LANES * size)
#pragma GCC unroll 24
        for (size_t lane = 0; lane < TILE_LANES; lane++)
            memcpy(into + lane * size, from + (lane % 3 * BLOCK_SIDE + lane / 3) * size, size);
}

static void gather_row(char *into, const char *from, size_t pixels, size_t width, size_t size)
{
    if (width == PLANE_CHANNELS) {
        memcpy(into, from, 3 * size * pixels);
    } else if (width == 2) {
        for (size_t x = 0; x < pixels; x++) {
            memcpy(into + 3 * x * size, from + 2 * x * size, 2 * size);
            memcpy(into + (3 * x + 2) * size, from + (2 * x + 1) * size, size);
        }
    } else {
        size_t tiles = pixels / TILE_LANES;
        /* With a constant size the copies are plain moves. */
        size == sizeof(float) ? interleave(into, from, tiles, sizeof(float))
                              : interleave(into, from, tiles, sizeof(double));
        for (size_t x = tiles * TILE_LANES; x < pixels; x++)
            memcpy(into + (tiles * TILE_LANES + x % BLOCK_SIDE * 3 + x % TILE_LANES / BLOCK_SIDE) * size,
                   from + x * size, size);
    }
}

static const void *gather(const struct pushed_plane *pushed, const char *corner, uint32_t x, uint32_t y,
                          size_t tiles, void *into)
{
    const struct push *push = pushed->push;
    size_t size = value_bytes(push), rows = cell_extent(push->height, BLOCK_SIDE, y);
    size_t room = tiles * blocks_in_tile(pushed->width) * BLOCK_SIDE,
           pixels = MIN(room, push->width - x * BLOCK_SIDE);
    if (rows < BLOCK_SIDE || pixels < room)
        memset(into, 0, tiles * TILE_VALUES * size);
    for (size_t row = 0; row < rows; row++)
        gather_row((char *)into + row * tiles * TILE_LANES * size,
                   corner + row * pushed->width * push->width * size, pixels, pushed->width, size);
    return into;
}

/* Up to `most` blocks of the push, from block (x, y) on. */
static struct strip strip_at(const struct pushed_plane *pushed, uint32_t x, uint32_t y, size_t most,
                             struct gathered *gathered)
{
    const struct push *push = pushed->push;
    size_t offset = ((size_t)y * push->width + x) * BLOCK_SIDE * pushed->width * value_bytes(push);
    struct strip strip = {.values = pushed->values + offset,
                          .squares = pushed->squares ? pushed->squares + offset : NULL,
                          .stride = 3 * (size_t)push->width,
                          .precision = push->precision,
                          .samples = (double)push->samples};
    if (pushed->width == PLANE_CHANNELS && x < push->width / BLOCK_SIDE && y < push->height / BLOCK_SIDE) {
        strip.blocks = MIN(most, push->width / BLOCK_SIDE - x);
        return strip;
    }
    size_t left = divide_up(push->width - x * BLOCK_SIDE, (size_t)blocks_in_tile(pushed->width) * BLOCK_SIDE);
    strip.blocks = pushed->width == PLANE_CHANNELS ? 1 : MIN(STRIP_TILES, left);
    strip.stride = strip.blocks * TILE_LANES;
    strip.values = gather(pushed, strip.values, x, y, strip.blocks, gathered->values);
    if (strip.squares)
        strip.squares = gather(pushed, strip.squares, x, y, strip.blocks, gathered->squares);
    return strip;
}

/* A band is a row of one plane's blocks. */
static size_t band_count(const struct accumulator *accumulator)
{
    return (size_t)accumulator->plane_count * accumulator->grid.levels[0].rows;
}

static void scan_band(void *context, size_t band)
{
    const struct pass *pass = context;
    const struct level *blocks = pass->accumulator->grid.levels;
    const struct plane *plane = &pass->accumulator->planes[band / blocks->rows];
    uint32_t y = (uint32_t)(band % blocks->rows);
    struct pushed_plane pushed = pushed_plane(pass, pass->count, plane);
    struct band_report report = {0};
    struct gathered gathered;
    for (uint32_t x = 0; x < blocks->columns;) {
        struct strip strip = strip_at(&pushed, x, y, blocks->columns, &gathered);
        report.cancelled += plane_scan(plane, &strip, x, y, pass->count);
        x += plane_blocks_in(plane, strip.blocks, x);
    }
    plane->bands[pass->count][y] = report;
}

/* The lattice's points in a run of blocks, whose pixels are still in cache. */
static void fold_points(const struct scanned_push *scanned, const struct pushed_plane *pushed,
                        const struct plane *plane, uint32_t x, uint32_t y, uint32_t blocks)
{
    const struct grid *grid = &plane->job->grid;
    uint32_t to_a_block = BLOCK_SIDE / grid->lattice.stride;
    struct point_run run = {.grid = grid,
                            .values = pushed->values,
                            .channels = pushed->width,
                            .precision = pushed->push->precision,
                            .samples = pushed->squares ? (double)pushed->push->samples : 1,
                            .first = x * to_a_block,
                            .count = MIN(blocks * to_a_block, grid->lattice.columns - x * to_a_block)};
    for (run.row = y * to_a_block; run.row < MIN((y + 1) * to_a_block, grid->lattice.rows); run.row++)
        plane->job->kernels->blend_points(&run, scanned->fold_share, plane->folds[scanned->fold]);
}

static void fold_cells(const struct pass *pass, size_t slot, const struct plane *plane,
                       const struct level *level, uint32_t y)
{
    const struct grid *grid = &plane->job->grid;
    moments_add_row(&plane->cells, grid, level, y, plane->scanned[slot], NULL, pass->pushes[slot].blend);
    moments_add_row(&plane->roots, grid, level, y, plane->pushed_roots[slot], NULL,
                    pass->pushes[slot].root_blend);
}

static void fold_band(void *context, size_t band)
{
    const struct pass *pass = context;
    const struct accumulator *accumulator = pass->accumulator;
    const struct level *blocks = accumulator->grid.levels;
    const struct plane *plane = &accumulator->planes[band / blocks->rows];
    uint32_t y = (uint32_t)(band % blocks->rows);
    struct band_report reports[FOLD_TOGETHER] = {0};
    struct gathered gathered;
    for (uint32_t x = 0, covered = 1; x < blocks->columns; x += covered) {
        struct block_sums sums = block_sums_from(&plane->blocks, cell_at(blocks, x, y));
        for (size_t i = 0; i < pass->count; i++) {
            struct pushed_plane pushed = pushed_plane(pass, i, plane);
            struct strip strip = strip_at(&pushed, x, y, CACHED_BLOCKS, &gathered);
            covered = plane_blocks_in(plane, strip.blocks, x);
            reports[i].torn |= !plane_fold(plane, &strip, x, y, i, pass->pushes[i].blend);
            band_report_add(&reports[i], sums, covered);
            increments_sum_blocks(plane->totals_after[i] + cell_at(blocks, x, y), sums, covered,
                                  plane->width);
            fold_points(&pass->pushes[i], &pushed, plane, x, y, covered);
        }
    }
    for (size_t i = 0; i < pass->count; i++) {
        fold_cells(pass, i, plane, blocks, y);
        plane->bands[i][y] = reports[i];
    }
}

/* The noise is the main plane's; trouble is any plane's. */
static struct band_report total_of_bands(const struct accumulator *accumulator, size_t slot)
{
    struct band_report total = {0};
    for (uint32_t index = 0; index < accumulator->plane_count; index++) {
        for (uint32_t y = 0; y < accumulator->grid.levels[0].rows; y++) {
            const struct band_report *band = &accumulator->planes[index].bands[slot][y];
            total.cancelled += band->cancelled;
            total.torn |= band->torn;
            total.m2 += index ? 0 : band->m2;
            total.magnitude += index ? 0 : band->magnitude;
        }
    }
    return total;
}

void pass_init(struct pass *pass, struct accumulator *accumulator, struct thread_pool *pool)
{
    pass->accumulator = accumulator;
    pass->pool = accumulator_blocks(accumulator) < PARALLEL_BLOCKS ? NULL : pool;
    pass->count = 0;
}

/* Doubles cannot overflow from summing values in the range of floats. */
static bool is_finite(const struct plane *plane, size_t slot)
{
    const double *whole = plane->scanned[slot] + 3 * (plane->job->grid.cells - 1);
    return isfinite(whole[0] + whole[1] + whole[2]);
}

bool pass_scan(struct pass *pass, const struct push *push, const uint8_t *place)
{
    const struct accumulator *accumulator = pass->accumulator;
    struct scanned_push *scanned = &pass->pushes[pass->count];
    scanned->push = push;
    for (uint32_t i = 0; i < accumulator->layers->count; i++)
        scanned->first_channel[i] = (uint8_t)channels_before(layers_or_plain(push->layers), place[i]);
    parallel_for(pass->pool, band_count(accumulator), scan_band, pass);
    bool finite = true;
    for (uint32_t i = 0; i < accumulator->plane_count; i++) {
        grid_sum_up(&accumulator->grid, accumulator->planes[i].scanned[pass->count]);
        finite &= is_finite(&accumulator->planes[i], pass->count);
    }
    return finite;
}

static double value_at(const struct push *push, const void *values, size_t i)
{
    return push->precision == PARITY_FLOAT64 ? ((const double *)values)[i] : ((const float *)values)[i];
}

static bool pixel_is_finite(const struct pushed_plane *pushed, size_t pixel)
{
    const struct push *push = pushed->push;
    double largest = FLT_MAX * (pushed->squares ? (double)push->samples : 1);
    for (size_t i = pushed->width * pixel; i < pushed->width * (pixel + 1); i++)
        if (!(fabs(value_at(push, pushed->values, i)) <= largest) ||
            (pushed->squares && !(fabs(value_at(push, pushed->squares, i)) <= FLT_MAX * largest)))
            return false;
    return true;
}

struct nonfinite pass_find_nonfinite(const struct pass *pass)
{
    const struct grid *grid = &pass->accumulator->grid;
    const struct plane *plane = pass->accumulator->planes;
    while (is_finite(plane, pass->count))
        plane++;
    struct pushed_plane pushed = pushed_plane(pass, pass->count, plane);
    size_t count = 0, first = 0;
    for (size_t pixel = (size_t)grid->width * grid->height; pixel-- > 0;) {
        if (!pixel_is_finite(&pushed, pixel)) {
            count++;
            first = pixel;
        }
    }
    return (struct nonfinite){count, plane->layer, (uint32_t)(first % grid->width),
                              (uint32_t)(first / grid->width)};
}

/* Frames with the same block sums to the last bit are the same frame, whatever the order of their layers. */
uint64_t pass_fingerprint(const struct pass *pass)
{
    const struct accumulator *accumulator = pass->accumulator;
    uint64_t fingerprint = 0;
    for (uint32_t i = 0; i < accumulator->plane_count; i++) {
        const struct plane *plane = &accumulator->planes[i];
        const char *name = accumulator->layers->items[plane->layer].name;
        uint64_t seed = accumulator->plane_count > 1 ? XXH3_64bits(name, strlen(name)) + plane->first : 0;
        fingerprint += XXH3_64bits_withSeed(plane->scanned[pass->count],
                                            3 * accumulator->grid.blocks * sizeof(double), seed);
    }
    return fingerprint;
}

static double grey_at(const struct pushed_plane *pushed, size_t pixel)
{
    double grey = 0;
    for (size_t i = pushed->width * pixel; i < pushed->width * (pixel + 1); i++)
        grey += value_at(pushed->push, pushed->values, i);
    return grey;
}

/* Probes are differences of neighbours, which cancels noise that they share. Those of pixels are the least
 * correlated, and those of cells miss no noise, however sparse. */
size_t pass_take_probes(const struct pass *pass, double probes[TRAIL_PROBES])
{
    const struct grid *grid = &pass->accumulator->grid;
    struct pushed_plane pushed = pushed_plane(pass, pass->count, pass->accumulator->planes);
    const struct push *push = pushed.push;
    const double *sums = pass->accumulator->planes->scanned[pass->count];
    const struct level *level = grid->levels + (grid->blocks >= 4 * TRAIL_PROBES);
    size_t twos = (size_t)level->columns * level->rows / 2, of_cells = MIN(twos, TRAIL_PROBES / 2);
    memset(probes, 0, of_cells * sizeof *probes);
    sums += 3 * level->first;
    for (size_t first = 0; first < twos; first += of_cells)
        for (size_t i = 0; i < MIN(of_cells, twos - first); i++, sums += 6)
            probes[i] += sums[0] + sums[1] + sums[2] - (sums[3] + sums[4] + sums[5]);

    size_t pixels = (size_t)push->width * push->height, of_pixels = MIN(pixels - 1, TRAIL_PROBES - of_cells);
    double per_sample = push->kind == PARITY_SUMS ? 1 / (double)push->samples : 1;
    double spacing = (double)(pixels - 1) / (double)of_pixels, offset = 0;
    for (size_t i = 0; i < of_pixels; i++) {
        size_t pixel = (size_t)((double)i * spacing + offset * (spacing - 1));
        probes[of_cells + i] = (grey_at(&pushed, pixel) - grey_at(&pushed, pixel + 1)) * per_sample;
        offset += offset < 0.382 ? 0.618 : -0.382; /* the golden ratio keeps them out of line */
    }
    return of_cells + of_pixels;
}

void pass_add_to_group(const struct pass *pass, struct pair_group *group)
{
    const struct accumulator *accumulator = pass->accumulator;
    for (const struct plane *plane = accumulator->planes;
         plane < accumulator->planes + accumulator->plane_count; plane++)
        pair_group_add(group, first_paired_block(plane), (double)pass->pushes[pass->count].push->samples,
                       plane->scanned[pass->count], accumulator->grid.blocks);
}

void pass_admit(struct pass *pass)
{
    struct accumulator *accumulator = pass->accumulator;
    struct scanned_push *scanned = &pass->pushes[pass->count];
    uint64_t samples = scanned->push->samples;
    scanned->blend = blend_of((double)accumulator->weights.total, (double)samples);
    scanned->root_blend = blend_of((double)accumulator->root_weights.total, (double)samples);
    scanned->fold = fold_of_push(accumulator, scanned->push->pair_index);
    scanned->fold_share = blend_of((double)accumulator->fold_samples[scanned->fold], (double)samples).share;
    accumulator->fold_samples[scanned->fold] += samples;
    weights_add(&accumulator->root_weights, samples);
    double held = pixel_dof(accumulator->kind, &accumulator->weights);
    weights_add(&accumulator->weights, samples);
    scanned->step = (struct dof_step){held, pixel_dof(accumulator->kind, &accumulator->weights) - held};
    accumulator->scatter_steps += step_scatters(scanned->step);
    scanned->weights = accumulator->weights;
    /* One sample has no variance to lose. */
    accumulator->incidents.cancelled += samples > 1 ? total_of_bands(accumulator, pass->count).cancelled : 0;
    pass->count++;
}

static void fold_above_blocks(const struct pass *pass, size_t slot, const struct plane *plane)
{
    const struct grid *grid = &plane->job->grid;
    increments_sum_up(plane->totals_after[slot], grid);
    increments_step(plane->increments, plane->totals_after[slot], grid->cells, pass->pushes[slot].step);
    grid_sum_up(grid, plane->pushed_roots[slot]);
    for (const struct level *level = grid->levels + 1; level < grid->levels + grid->level_count; level++)
        for (uint32_t y = 0; y < level->rows; y++)
            fold_cells(pass, slot, plane, level, y);
}

void pass_fold(struct pass *pass)
{
    struct accumulator *accumulator = pass->accumulator;
    if (pass->count > 0)
        parallel_for(pass->pool, band_count(accumulator), fold_band, pass);
    for (size_t slot = 0; slot < pass->count; slot++) {
        const struct scanned_push *scanned = &pass->pushes[slot];
        for (uint32_t i = 0; i < accumulator->plane_count; i++)
            fold_above_blocks(pass, slot, &accumulator->planes[i]);
        struct band_report totals = total_of_bands(accumulator, slot);
        accumulator->incidents.torn += totals.torn;
        accumulator_add_milestone(accumulator, &scanned->weights, &totals, scanned->push->time);
    }
}
