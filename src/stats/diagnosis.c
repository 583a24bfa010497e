#include "stats/diagnosis.h"

#include <math.h>

#define CORRELATED_RATIO 1.3 /* from here on, a z of 4.5 is ten times as common */
#define FIREFLY_SKEWNESS 0.5
#define FAR 1e9 /* Cycles gives 1e10 where a ray hits nothing */
#define NEAR 1e5
#define RGBA_CHANNELS 4
#define SIGN_SAMPLE 128 /* blocks */
#define LEFT_BY_CANCELLING 0.5
#define STANDARD_ERRORS 4 /* past a threshold, so that chance raises no warning */

static size_t common_factor(size_t a, size_t b)
{
    return b ? common_factor(b, a % b) : a;
}

size_t stride_for(size_t sample, const struct selection *selection, const struct level *blocks)
{
    size_t selected = selection->everything
                          ? (size_t)blocks->columns * blocks->rows
                          : divide_up(selection->pixels, (size_t)blocks->side * blocks->side);
    size_t stride = divide_up(selected, sample);
    while (common_factor(stride, blocks->columns) != 1)
        stride++;
    return stride;
}

size_t diagnosis_stride(const struct selection *selection, const struct level *blocks)
{
    return stride_for(DIAGNOSIS_SAMPLE, selection, blocks);
}

/* 0 unless all are selected. */
static double selected_pixels(const struct selection *selection, const struct grid *grid, size_t block)
{
    uint32_t x = (uint32_t)block % grid->levels[0].columns, y = (uint32_t)block / grid->levels[0].columns;
    return selection_covers(selection, grid, x, y) ? cell_pixels(grid, grid->levels, x, y) : 0;
}

double signed_magnitude(const struct plane *plane, const struct selection *selection)
{
    const struct grid *grid = &plane->job->grid;
    double total[3] = {0}, magnitude[3] = {0}, pixels = 0, largest = 0;
    for (size_t block = 0, stride = stride_for(SIGN_SAMPLE, selection, grid->levels); block < grid->blocks;
         block += stride) {
        double covered = selected_pixels(selection, grid, block);
        if (covered == 0)
            continue;
        pixels += covered;
        for (size_t c = 0; c < 3; c++) {
            total[c] += plane->cells.mean[3 * block + c] * covered;
            magnitude[c] += plane->blocks.magnitude[3 * block + c];
        }
    }
    bool cancels = false;
    for (size_t c = 0; c < 3; c++) {
        cancels |= fabs(total[c]) < LEFT_BY_CANCELLING * magnitude[c];
        largest = MAX(largest, magnitude[c]);
    }
    return cancels ? largest / pixels : 0;
}

static bool has_pixel_within(const struct plane *plane, const struct selection *selection, size_t channel,
                             double least, double most, bool in_cut_blocks)
{
    const struct grid *grid = &plane->job->grid;
    struct tile room;
    for (size_t block = 0; block < grid->blocks; block++) {
        if (plane->blocks.magnitude[3 * block + channel] <= least ||
            (!in_cut_blocks && selected_pixels(selection, grid, block) == 0))
            continue;
        const struct tile *tile = plane_block(plane, block, &room);
        uint32_t left = (uint32_t)(block % grid->levels[0].columns) * BLOCK_SIDE,
                 top = (uint32_t)(block / grid->levels[0].columns) * BLOCK_SIDE;
        for (uint32_t i = 0; i < BLOCK_SIDE * BLOCK_SIDE; i++) {
            double size = fabs(tile->mean[3 * (size_t)i + channel]);
            if (size > least && size <= most &&
                selection_has(selection, left + i % BLOCK_SIDE, top + i / BLOCK_SIDE))
                return true;
        }
    }
    return false;
}

bool has_far_background(const struct plane *plane, const struct selection *selection)
{
    return plane->width == 1 && has_pixel_within(plane, selection, 0, FAR, INFINITY, true) &&
           has_pixel_within(plane, selection, 0, 0, NEAR, true);
}

bool layer_is_black(const struct accumulator *job, uint32_t layer, const struct selection *selection,
                    bool in_cut_blocks)
{
    const struct plane *planes = accumulator_layer(job, layer);
    uint32_t channels = job->layers->items[layer].channels;
    for (uint32_t c = 0; c < (channels == RGBA_CHANNELS ? PLANE_CHANNELS : channels); c++)
        if (has_pixel_within(planes + c / PLANE_CHANNELS, selection, c % PLANE_CHANNELS, 0, INFINITY,
                             in_cut_blocks))
            return false;
    return true;
}

/* A gain common to the whole picture hides in each block's own noise, and shows only here. */
static void diagnose_whole_picture(const struct plane *plane, double independent, struct diagnosis *found)
{
    const struct weights *weights = &plane->job->weights;
    double spread = 0, square = 0;
    for (size_t i = 3 * (plane->job->grid.cells - 1); i < 3 * plane->job->grid.cells; i++) {
        spread += plane->cells.m2[i] * variance_scale(PARITY_BATCHES, weights);
        square += plane->cells.mean[i] * plane->cells.mean[i];
    }
    if (!(independent > 0) || spread * (double)weights->count <= DIAGNOSIS_FLAT * DIAGNOSIS_FLAT * square)
        return;
    double ratio = spread / independent;
    /* Wilson and Hilferty (1931): the cube root of a chi-square over its dof is nearly normal. */
    double variance = 2 / (9 * (double)(weights->count - 1));
    if (cbrt(ratio / CORRELATED_RATIO) > 1 - variance + STANDARD_ERRORS * sqrt(variance) &&
        !found->correlated) {
        found->correlated = true;
        found->variance_ratio = ratio;
    }
}

struct diagnosis diagnose(const struct plane *plane, const struct selection *selection, double independent)
{
    const struct accumulator *accumulator = plane->job;
    const struct grid *grid = &accumulator->grid;
    const struct weights *weights = &accumulator->weights;
    struct diagnosis found = {0};
    if (weights->count < 2)
        return found;

    double scales = variance_scale(PARITY_BATCHES, weights) / variance_scale(accumulator->kind, weights);
    double pushes = (double)weights->count, values = 0;
    for (size_t block = 0, stride = diagnosis_stride(selection, grid->levels); block < grid->blocks;
         block += stride) {
        double pixels = selected_pixels(selection, grid, block);
        if (pixels == 0)
            continue;
        for (size_t i = 3 * block; i < 3 * block + 3; i++) {
            double m2 = plane->cells.m2[i], pixel_m2 = plane->blocks.m2[i];
            /* Noise at the level of rounding says nothing. */
            if (m2 <= 0 || pixel_m2 <= DIAGNOSIS_FLAT * DIAGNOSIS_FLAT * plane->blocks.square[i] *
                                           (double)weights->total)
                continue;
            found.variance_ratio += m2 * scales * pixels * pixels / pixel_m2;
            found.skewness += plane->cells.m3[i] / m2 * sqrt((double)weights->total / m2);
            values++;
        }
    }
    if (values == 0)
        return found;

    double blocks = values / 3; /* channels share their noise */
    found.variance_ratio /= values;
    found.skewness /= values;
    found.correlated =
        found.variance_ratio > CORRELATED_RATIO + STANDARD_ERRORS * sqrt(2 / ((pushes - 1) * blocks));
    found.fireflies = found.skewness > MAX(FIREFLY_SKEWNESS, STANDARD_ERRORS * sqrt(6 / (pushes * blocks)));
    if (selection->everything)
        diagnose_whole_picture(plane, independent, &found);
    return found;
}
