/* Compiled once for each instruction set, with KERNELS as its name. Every loop runs over the 24 lanes of
 * a tile's row, with the 8 rows unrolled inside, which compilers turn into whole vectors. */
#include <float.h>
#include <math.h>

#include "stats/kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define EACH_ROW(row) _Pragma("GCC unroll 8") for (size_t row = 0; (row) < BLOCK_SIDE; (row)++)

/* Means past the range of a float would overflow the moments. */
#define LARGEST_MEAN ((double)FLT_MAX)
/* M2 this far below zero, relative to the sum of squares, is no rounding of doubles. */
#define CANCELLED 1e-12

struct lanes {
    double m2[TILE_LANES], square[TILE_LANES], magnitude[TILE_LANES];
};

INLINE void reduce(const double *restrict lanes, double *restrict channels)
{
    double half[12], quarter[6];
    for (size_t i = 0; i < 12; i++)
        half[i] = lanes[i] + lanes[i + 12];
    for (size_t i = 0; i < 6; i++)
        quarter[i] = half[i] + half[i + 6];
    for (size_t i = 0; i < 3; i++)
        channels[i] = quarter[i] + quarter[i + 3];
}

INLINE void summarise_tile(const struct tile *restrict tile, struct block_sums out, size_t block)
{
    struct lanes lanes;
    for (size_t lane = 0; lane < TILE_LANES; lane++) {
        double m2 = 0, square = 0, magnitude = 0;
        EACH_ROW(row)
        {
            size_t i = row * TILE_LANES + lane;
            m2 += tile->m2[i] > 0 ? tile->m2[i] : 0;
            square += tile->mean[i] * tile->mean[i];
            magnitude += fabs(tile->mean[i]);
        }
        lanes.m2[lane] = m2;
        lanes.square[lane] = square;
        lanes.magnitude[lane] = magnitude;
    }
    reduce(lanes.m2, out.m2 + 3 * block);
    reduce(lanes.square, out.square + 3 * block);
    reduce(lanes.magnitude, out.magnitude + 3 * block);
}

static void summarise(const struct tile *tiles, size_t blocks, struct block_sums out)
{
    for (size_t block = 0; block < blocks; block++)
        summarise_tile(&tiles[block], out, block);
}

INLINE bool has_sums(const double *lanes, const double *scanned)
{
    double sums[3];
    reduce(lanes, sums);
    return (sums[0] == scanned[0]) & (sums[1] == scanned[1]) & (sums[2] == scanned[2]);
}

/* A sender can write to a shared buffer after the scan, so nothing read from one is trusted. */
INLINE double within(double value, double limit)
{
    return fabs(value) <= limit ? value : 0;
}

static void scan_batch(const struct strip *strip, double *restrict sums)
{
    size_t stride = strip->stride;
    for (size_t block = 0; block < strip->blocks; block++) {
        const float *restrict values = (const float *)strip->values + block * TILE_LANES;
        double lanes[TILE_LANES];
        for (size_t lane = 0; lane < TILE_LANES; lane++) {
            double sum = 0;
            EACH_ROW(row)
            {
                sum += values[row * stride + lane];
            }
            lanes[lane] = sum;
        }
        reduce(lanes, sums + 3 * block);
    }
}

static bool fold_batch(const struct strip *strip, const double *scanned, struct blend blend,
                       struct tile *restrict tiles, struct block_sums out)
{
    bool intact = true;
    size_t stride = strip->stride;
    for (size_t block = 0; block < strip->blocks; block++) {
        const float *restrict values = (const float *)strip->values + block * TILE_LANES;
        struct tile *restrict tile = &tiles[block];
        double lanes[TILE_LANES];
        for (size_t lane = 0; lane < TILE_LANES; lane++) {
            double sum = 0;
            EACH_ROW(row)
            {
                size_t i = row * TILE_LANES + lane;
                double value = values[row * stride + lane];
                double delta = within(value - tile->mean[i], DBL_MAX);
                tile->mean[i] += delta * blend.share;
                tile->m2[i] += delta * delta * blend.gain;
                sum += value;
            }
            lanes[lane] = sum;
        }
        intact &= has_sums(lanes, scanned + 3 * block);
        summarise_tile(tile, out, block);
    }
    return intact;
}

INLINE void widen(const struct strip *strip, const void *plane, size_t block, double *restrict into)
{
    for (size_t row = 0; row < BLOCK_SIDE; row++) {
        size_t start = row * strip->stride + block * TILE_LANES;
        if (strip->precision == PARITY_FLOAT64)
            for (size_t lane = 0; lane < TILE_LANES; lane++)
                into[row * TILE_LANES + lane] = ((const double *)plane)[start + lane];
        else
            for (size_t lane = 0; lane < TILE_LANES; lane++)
                into[row * TILE_LANES + lane] = ((const float *)plane)[start + lane];
    }
}

/* One block of sums as a tile of its own, with its lanes' sums of means. Returns the cancelled values.
 * M2 may stay below zero: clamping each push would not equal clamping the total. */
INLINE size_t tile_from_sums(const struct strip *strip, size_t block, struct tile *restrict tile,
                             double *restrict lanes)
{
    double samples = strip->samples, largest_squares = LARGEST_MEAN * LARGEST_MEAN * samples;
    size_t cancelled = 0;
    widen(strip, strip->values, block, tile->mean);
    widen(strip, strip->squares, block, tile->m2);
    for (size_t i = 0; i < TILE_VALUES; i++) {
        double sum = tile->mean[i], squares = tile->m2[i], mean = sum / samples;
        bool in_range = (fabs(mean) <= LARGEST_MEAN) & (fabs(squares) <= largest_squares);
        tile->mean[i] = in_range ? mean : NAN;
        tile->m2[i] = in_range ? squares - sum * mean : 0;
        cancelled += tile->m2[i] < -CANCELLED * squares;
    }
    for (size_t lane = 0; lane < TILE_LANES; lane++) {
        double sum = 0;
        EACH_ROW(row)
        {
            sum += tile->mean[row * TILE_LANES + lane];
        }
        lanes[lane] = sum;
    }
    return cancelled;
}

static size_t scan_sums(const struct strip *strip, double *sums)
{
    size_t cancelled = 0;
    for (size_t block = 0; block < strip->blocks; block++) {
        struct tile pushed;
        double lanes[TILE_LANES];
        cancelled += tile_from_sums(strip, block, &pushed, lanes);
        reduce(lanes, sums + 3 * block);
    }
    return cancelled;
}

static bool fold_sums(const struct strip *strip, const double *scanned, struct blend blend,
                      struct tile *restrict tiles, struct block_sums out)
{
    bool intact = true;
    for (size_t block = 0; block < strip->blocks; block++) {
        struct tile pushed, *restrict tile = &tiles[block];
        double lanes[TILE_LANES];
        tile_from_sums(strip, block, &pushed, lanes);
        for (size_t i = 0; i < TILE_VALUES; i++) {
            double delta = within(pushed.mean[i] - tile->mean[i], DBL_MAX);
            tile->mean[i] += delta * blend.share;
            tile->m2[i] += pushed.m2[i] + delta * delta * blend.gain;
        }
        intact &= has_sums(lanes, scanned + 3 * block);
        summarise_tile(tile, out, block);
    }
    return intact;
}

static size_t scan(const struct strip *strip, double *sums)
{
    if (strip->squares)
        return scan_sums(strip, sums);
    scan_batch(strip, sums);
    return 0;
}

static bool fold(const struct strip *strip, const double *scanned, struct blend blend, struct tile *tiles,
                 struct block_sums out)
{
    return (strip->squares ? fold_sums : fold_batch)(strip, scanned, blend, tiles, out);
}

#define DEFINE_NAMED(name) const struct kernels kernels_##name = {#name, scan, fold, summarise}
#define DEFINE_KERNELS(name) DEFINE_NAMED(name)
DEFINE_KERNELS(KERNELS);
