/* Compiled once for each instruction set, with KERNELS as its name. Only the width of a vector differs:
 * each of a tile's 24 lanes is summed down its 8 rows, then the lanes are summed in one fixed order. */
#include <float.h>
#include <math.h>

#include "stats/kernels.h"

#if defined(__AVX512F__)
#define WIDTH 8
#elif defined(__AVX2__)
#define WIDTH 4
#else
#define WIDTH 2
#endif
/* Roots are taken as floats, of which a tile's row has no whole number of vectors wider than this. */
#define ROOT_WIDTH (WIDTH == 2 ? 4 : 8)
#define PARTS (ROOT_WIDTH / WIDTH)

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 24")

/* Means past the range of a float would overflow the moments. */
#define LARGEST_MEAN ((double)FLT_MAX)
/* M2 this far below zero, relative to the sum of squares, is no rounding of doubles. */
#define CANCELLED 1e-12

/* A tile is not read in address order, and a strip is eight streams, which defeats the processor's own
 * prefetching. */
#define CACHE_LINE 64
#define TILES_AHEAD 2
#define BLOCKS_AHEAD 4

typedef double doubles __attribute__((vector_size(8 * WIDTH), aligned(8), may_alias));
typedef int64_t flags __attribute__((vector_size(8 * WIDTH)));
typedef float floats __attribute__((vector_size(4 * ROOT_WIDTH), aligned(4), may_alias));
typedef int32_t float_bits __attribute__((vector_size(4 * ROOT_WIDTH)));

INLINE doubles load(const double *from)
{
    return *(const doubles *)from;
}

INLINE void store(double *into, doubles values)
{
    *(doubles *)into = values;
}

INLINE doubles load_pushed(const void *plane, size_t i, parity_precision precision)
{
    if (precision == PARITY_FLOAT64)
        return load((const double *)plane + i);
    doubles values;
    UNROLLED
    for (size_t lane = 0; lane < WIDTH; lane++)
        values[lane] = ((const float *)plane)[i + lane];
    return values;
}

INLINE doubles magnitude_of(doubles values)
{
    return (doubles)((flags)values & INT64_MAX);
}

INLINE doubles only_where(flags wanted, doubles values)
{
    return (doubles)((flags)values & wanted);
}

INLINE void prefetch_block(const void *plane, size_t stride, size_t block, size_t value_bytes)
{
    UNROLLED
    for (size_t row = 0; row < BLOCK_SIDE; row++)
        UNROLLED
    for (size_t at = 0; at < TILE_LANES * value_bytes; at += CACHE_LINE)
        __builtin_prefetch((const char *)plane + (row * stride + block * TILE_LANES) * value_bytes + at);
}

/* In address order: as large a part of it as one vector of roots, after that many values. */
INLINE void prefetch_tile(const struct tile *tile, size_t done)
{
    const size_t bytes_a_value = sizeof *tile / TILE_VALUES;
    UNROLLED
    for (size_t at = 0; at < ROOT_WIDTH * bytes_a_value; at += CACHE_LINE)
        __builtin_prefetch((const char *)tile + done * bytes_a_value + at, 1);
}

INLINE void reduce(const double *restrict lanes, double *restrict channels)
{
    double half[12], quarter[6];
    UNROLLED
    for (size_t i = 0; i < 12; i++)
        half[i] = lanes[i] + lanes[i + 12];
    UNROLLED
    for (size_t i = 0; i < 6; i++)
        quarter[i] = half[i] + half[i + 6];
    UNROLLED
    for (size_t i = 0; i < 3; i++)
        channels[i] = quarter[i] + quarter[i + 3];
}

/* Running sums down a tile's rows, and where they wait to be reduced. */
struct column {
    doubles m2, square, magnitude;
};

struct lanes {
    double pushed[TILE_LANES], roots[TILE_LANES], m2[TILE_LANES], square[TILE_LANES], magnitude[TILE_LANES];
};

INLINE doubles positive_part(doubles values)
{
    return only_where(values > 0, values);
}

INLINE void column_add(struct column *column, doubles mean, doubles m2)
{
    column->m2 += m2;
    column->square += mean * mean;
    column->magnitude += magnitude_of(mean);
}

INLINE void column_store(const struct column *column, struct lanes *lanes, size_t lane)
{
    store(lanes->m2 + lane, column->m2);
    store(lanes->square + lane, column->square);
    store(lanes->magnitude + lane, column->magnitude);
}

INLINE void reduce_lanes(const struct lanes *lanes, struct block_sums out, size_t block)
{
    reduce(lanes->m2, out.m2 + 3 * block);
    reduce(lanes->square, out.square + 3 * block);
    reduce(lanes->magnitude, out.magnitude + 3 * block);
}

static void summarise(const struct tile *tiles, size_t blocks, struct block_sums out)
{
    for (size_t block = 0; block < blocks; block++) {
        struct lanes lanes;
        for (size_t lane = 0; lane < TILE_LANES; lane += WIDTH) {
            struct column column = {0};
            for (size_t i = lane; i < TILE_VALUES; i += TILE_LANES)
                column_add(&column, load(tiles[block].mean + i), positive_part(load(tiles[block].m2 + i)));
            column_store(&column, &lanes, lane);
        }
        reduce_lanes(&lanes, out, block);
    }
}

/* What a strip holds. Each kernel is specialised for each, by inlining. */
struct form {
    bool sums;
    parity_precision precision;
};

struct pushed {
    doubles mean; /* not finite if the input is out of range */
    doubles m2;   /* may be below zero: clamping each push would not equal clamping the total */
    flags cancelled;
};

INLINE struct pushed read_pushed(const struct strip *strip, struct form form, size_t i)
{
    doubles value = load_pushed(strip->values, i, form.precision);
    if (!form.sums)
        return (struct pushed){.mean = value};
    doubles squares = load_pushed(strip->squares, i, form.precision), mean = value / strip->samples;
    flags in_range = (magnitude_of(mean) <= LARGEST_MEAN) &
                     (magnitude_of(squares) <= LARGEST_MEAN * LARGEST_MEAN * strip->samples);
    doubles m2 = only_where(in_range, squares - value * mean);
    return (struct pushed){(doubles)((flags)mean | ~in_range), m2, m2 < -CANCELLED * squares};
}

INLINE void prefetch_pushed(const struct strip *strip, struct form form, size_t block)
{
    size_t value_bytes = form.precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float);
    prefetch_block(strip->values, strip->stride, block + BLOCKS_AHEAD, value_bytes);
    if (form.sums)
        prefetch_block(strip->squares, strip->stride, block + BLOCKS_AHEAD, value_bytes);
}

INLINE size_t scan_as(struct strip strip, struct form form, double *restrict sums)
{
    flags cancelled = {0};
    for (size_t block = 0; block < strip.blocks; block++) {
        double lanes[TILE_LANES];
        prefetch_pushed(&strip, form, block);
        for (size_t lane = 0; lane < TILE_LANES; lane += WIDTH) {
            doubles sum = {0};
            UNROLLED
            for (size_t row = 0; row < BLOCK_SIDE; row++) {
                struct pushed pushed =
                    read_pushed(&strip, form, row * strip.stride + block * TILE_LANES + lane);
                sum += pushed.mean;
                cancelled -= pushed.cancelled;
            }
            store(lanes + lane, sum);
        }
        reduce(lanes, sums + 3 * block);
    }
    size_t count = 0;
    for (size_t lane = 0; lane < WIDTH; lane++)
        count += (size_t)cancelled[lane];
    return count;
}

INLINE floats signed_fourth_root(floats values)
{
    floats magnitudes = (floats)((float_bits)values & INT32_MAX), roots;
    UNROLLED
    for (size_t lane = 0; lane < ROOT_WIDTH; lane++)
        roots[lane] = sqrtf(sqrtf(magnitudes[lane]));
    return (floats)((float_bits)roots | ((float_bits)values & INT32_MIN));
}

INLINE void fold_values(struct pushed pushed, struct form form, struct blend blend, struct tile *tile,
                        size_t i, struct column *column)
{
    doubles mean = load(tile->mean + i), delta = pushed.mean - mean;
    doubles gained = delta * delta * blend.gain;
    if (form.sums)
        gained += pushed.m2;
    doubles m2 = load(tile->m2 + i) + gained;
    mean += delta * blend.share;
    store(tile->mean + i, mean);
    store(tile->m2 + i, m2);
    column_add(column, mean, form.sums ? positive_part(m2) : m2);
}

/* One vector of roots wide. Taken row by row, the square roots run beside the fold's own arithmetic. */
INLINE void fold_columns(const struct strip *strip, struct form form, size_t block, size_t lane,
                         struct blend blend, struct tile *tile, struct lanes *lanes)
{
    struct column columns[PARTS] = {0};
    doubles sums[PARTS] = {0};
    floats roots = {0};
#pragma GCC unroll 1 /* unrolled, it runs out of registers */
    for (size_t row = 0; row < BLOCK_SIDE; row++) {
        prefetch_tile(tile + TILES_AHEAD, lane * BLOCK_SIDE + row * ROOT_WIDTH);
        size_t i = row * strip->stride + block * TILE_LANES + lane;
        floats means = form.sums ? (floats){0} : *(const floats *)((const float *)strip->values + i);
        UNROLLED
        for (size_t part = 0; part < PARTS; part++) {
            struct pushed pushed = read_pushed(strip, form, i + part * WIDTH);
            fold_values(pushed, form, blend, tile, row * TILE_LANES + lane + part * WIDTH, &columns[part]);
            sums[part] += pushed.mean;
            UNROLLED
            for (size_t k = 0; k < WIDTH; k++)
                if (form.sums)
                    means[part * WIDTH + k] = (float)pushed.mean[k];
        }
        roots += signed_fourth_root(means);
    }
    UNROLLED
    for (size_t part = 0; part < PARTS; part++) {
        column_store(&columns[part], lanes, lane + part * WIDTH);
        store(lanes->pushed + lane + part * WIDTH, sums[part]);
    }
    roots = (floats)((float_bits)roots & (roots >= -FLT_MAX) & (roots <= FLT_MAX));
    UNROLLED
    for (size_t k = 0; k < ROOT_WIDTH; k++)
        lanes->roots[lane + k] = roots[k];
}

/* False if the block's pushed values were not those that were scanned. */
INLINE bool finish_block(const struct lanes lanes[2], const double *scanned, struct block_sums out,
                         double *roots, size_t block)
{
    double sums[3];
    reduce_lanes(&lanes[block % 2], out, block);
    reduce(lanes[block % 2].roots, roots + 3 * block);
    reduce(lanes[block % 2].pushed, sums);
    return (sums[0] == scanned[3 * block]) & (sums[1] == scanned[3 * block + 1]) &
           (sums[2] == scanned[3 * block + 2]);
}

INLINE bool fold_as(struct strip strip, struct form form, const double *scanned, struct blend blend,
                    struct tile *tiles, struct block_sums out, double *roots)
{
    bool intact = true;
    _Alignas(CACHE_LINE) struct lanes lanes[2];
    for (size_t block = 0; block < strip.blocks; block++) {
        prefetch_pushed(&strip, form, block);
        for (size_t lane = 0; lane < TILE_LANES; lane += ROOT_WIDTH)
            fold_columns(&strip, form, block, lane, blend, &tiles[block], &lanes[block % 2]);
        /* One block behind: reading lanes that were only just stored, at other widths, stalls. */
        if (block > 0)
            intact &= finish_block(lanes, scanned, out, roots, block - 1);
    }
    return strip.blocks == 0 || (finish_block(lanes, scanned, out, roots, strip.blocks - 1) && intact);
}

static const struct form batch = {false, PARITY_FLOAT32}, narrow_sums = {true, PARITY_FLOAT32},
                         wide_sums = {true, PARITY_FLOAT64};

static size_t scan(const struct strip *strip, double *sums)
{
    if (!strip->squares)
        return scan_as(*strip, batch, sums);
    return strip->precision == PARITY_FLOAT32 ? scan_as(*strip, narrow_sums, sums)
                                              : scan_as(*strip, wide_sums, sums);
}

/* A sender can write anything to a shared buffer after the scan. The job then fails for good, but its numbers
 * must stay finite. */
static void scrub(struct tile *tiles, size_t blocks, struct block_sums out)
{
    for (struct tile *tile = tiles; tile < tiles + blocks; tile++)
        for (size_t i = 0; i < TILE_VALUES; i++)
            if (!isfinite(tile->mean[i] + tile->m2[i]))
                tile->mean[i] = tile->m2[i] = 0;
    summarise(tiles, blocks, out);
}

static bool fold(const struct strip *strip, const double *scanned, struct blend blend, struct tile *tiles,
                 struct block_sums out, double *roots)
{
    bool intact = !strip->squares ? fold_as(*strip, batch, scanned, blend, tiles, out, roots)
                  : strip->precision == PARITY_FLOAT32
                      ? fold_as(*strip, narrow_sums, scanned, blend, tiles, out, roots)
                      : fold_as(*strip, wide_sums, scanned, blend, tiles, out, roots);
    if (!intact)
        scrub(tiles, strip->blocks, out);
    return intact;
}

INLINE double value_at(const void *values, size_t i, parity_precision precision)
{
    return precision == PARITY_FLOAT64 ? ((const double *)values)[i] : ((const float *)values)[i];
}

INLINE double grey_at(const struct point_run *run, parity_precision precision, uint32_t channels,
                      size_t pixel)
{
    double values[3];
    UNROLLED
    for (size_t c = 0; c < 3; c++)
        values[c] = value_at(run->values, channels * pixel + MIN(c, channels - 1), precision);
    return grey_of(values);
}

INLINE void take_greys_as(const struct point_run *run, parity_precision precision, uint32_t channels,
                          double *restrict greys)
{
    const struct grid *grid = run->grid;
    uint32_t pixels[POINTS_IN_RUN];
    if (grid->lattice.stride == 1) {
        for (size_t i = 0; i < run->count; i++)
            greys[i] = grey_at(run, precision, channels, (size_t)run->row * grid->width + run->first + i);
        return;
    }
    for (uint32_t i = 0; i < run->count; i++) {
        struct lattice_place place =
            lattice_pixel(&grid->lattice, grid->width, grid->height, run->first + i, run->row);
        pixels[i] = place.y * grid->width + place.x;
    }
    for (size_t i = 0; i < run->count; i++)
        greys[i] = grey_at(run, precision, channels, pixels[i]);
}

static void blend_points(const struct point_run *run, double share, float *fold)
{
    double greys[POINTS_IN_RUN];
    if (run->precision == PARITY_FLOAT64)
        take_greys_as(run, PARITY_FLOAT64, run->channels, greys);
    else if (run->channels == 3)
        take_greys_as(run, PARITY_FLOAT32, 3, greys);
    else if (run->channels == 1)
        take_greys_as(run, PARITY_FLOAT32, 1, greys);
    else
        take_greys_as(run, PARITY_FLOAT32, 2, greys);
    fold += (size_t)run->row * run->grid->lattice.columns + run->first;
    double per_sample = 1 / run->samples;
    for (size_t i = 0; i < run->count; i++) {
        float held = fold[i], blended = fold_blended(held, greys[i] * per_sample, share);
        fold[i] = fabsf(blended) <= FLT_MAX ? blended : held;
    }
}

#define DEFINE_NAMED(name) const struct kernels kernels_##name = {#name, scan, fold, blend_points, summarise}
#define DEFINE_KERNELS(name) DEFINE_NAMED(name)
DEFINE_KERNELS(KERNELS);
