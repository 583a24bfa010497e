#include "store/compact.h"

#include <float.h>
#include <math.h>
#include <xxhash.h>

#include "stats/accumulator.h"

bool tiles_are_alike_when_compact(const struct tile *a, const struct tile *b)
{
    for (size_t i = 0; i < TILE_VALUES; i++)
        if (leading_bytes(a->mean[i], COMPACT_MEAN_BYTES) != leading_bytes(b->mean[i], COMPACT_MEAN_BYTES) ||
            leading_bytes(a->m2[i], COMPACT_SPREAD_BYTES) != leading_bytes(b->m2[i], COMPACT_SPREAD_BYTES))
            return false;
    return true;
}

/* As the file has it. */
static double grey_mean(const struct plane *plane, size_t point)
{
    const struct grid *grid = &plane->job->grid;
    struct lattice_place place =
        lattice_pixel(&grid->lattice, grid->width, grid->height, (uint32_t)(point % grid->lattice.columns),
                      (uint32_t)(point / grid->lattice.columns));
    struct pixel pixel = plane_pixel(plane, place.x, place.y);
    for (size_t c = 0; c < PLANE_CHANNELS; c++)
        pixel.mean[c] =
            from_leading_bytes(leading_bytes(pixel.mean[c], COMPACT_MEAN_BYTES), COMPACT_MEAN_BYTES);
    return grey_of(pixel.mean);
}

/* From 0 to 1. Rounding to the nearest step would move equal folds alike, as beside a firefly, and an error
 * that folds share is just what the pattern test finds. Rounding at random adds only independent noise. */
static double dither(size_t point, size_t fold)
{
    uint64_t place = point * FOLDS + fold;
    return (double)(XXH3_64bits(&place, sizeof place) >> 32) * 0x1p-32;
}

struct compact_point compact_point_of(const struct plane *plane, size_t point)
{
    double mean = grey_mean(plane, point), offsets[FOLDS], largest = 0;
    for (size_t fold = 0; fold < FOLDS; fold++) {
        offsets[fold] = plane->job->fold_samples[fold] ? plane->folds[fold][point] - mean : 0;
        largest = MAX(largest, fabs(offsets[fold]));
    }
    /* The next float up, so that no offset is out of reach. */
    struct compact_point compact = {nextafterf((float)(largest / INT8_MAX), FLT_MAX)};
    for (size_t fold = 0; fold < FOLDS; fold++)
        compact.offsets[fold] = (int8_t)floor(offsets[fold] / compact.step + dither(point, fold));
    return compact;
}

void compact_point_restore(struct plane *plane, size_t point, const struct compact_point *compact)
{
    double mean = grey_mean(plane, point);
    for (size_t fold = 0; fold < FOLDS; fold++) {
        double grey = mean + compact->offsets[fold] * (double)compact->step;
        if (plane->job->fold_samples[fold])
            plane->folds[fold][point] = (float)MAX(-FLT_MAX, MIN(grey, FLT_MAX));
    }
}
