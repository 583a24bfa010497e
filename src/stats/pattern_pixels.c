#include "stats/pattern_pixels.h"

#include "stats/bounds.h"
#include "stats/regions.h"
#include "stats/rounding.h"
#include "stats/sides.h"

#define EACH_WAY 4 /* pixels */
#define BLOCK_PIXELS (BLOCK_SIDE * BLOCK_SIDE)

struct search {
    const struct hearing *hearing;
    struct sides sides;
    double z_squared, least_floor;
    struct pixel_findings found;
    uint32_t left, top, right, bottom; /* of the blocks with a hint */
    struct tile expected;
};

/* The variance of an average pixel's mean. */
static double pooled_variance(const struct search *search, enum side side, size_t i, double pixels)
{
    const struct side_reader *reader = &search->sides.of[side];
    return reader->noise ? reader->noise->blocks.m2[i] * reader->variance_scale / pixels : 0;
}

/* Few blocks get past this, which reads only the means. */
static bool may_differ(const struct search *search, size_t block, double pixels)
{
    struct tile rooms[2];
    const struct hearing *hearing = search->hearing;
    const double *ref = (hearing->ref ? plane_block(hearing->ref, block, rooms) : &search->expected)->mean;
    const double *test = plane_block(hearing->test, block, rooms + 1)->mean;
    double limits[TILE_LANES], counts[TILE_LANES] = {0}, count = 0;
    for (size_t c = 0, i = 3 * block; c < 3; c++, i++)
        limits[c] = search->z_squared * (pooled_variance(search, SIDE_REF, i, pixels) +
                                         pooled_variance(search, SIDE_TEST, i, pixels));
    for (size_t lane = 3; lane < TILE_LANES; lane++)
        limits[lane] = limits[lane - 3];
    for (size_t row = 0; row < TILE_VALUES; row += TILE_LANES) {
        for (size_t lane = 0; lane < TILE_LANES; lane++) {
            double delta = test[row + lane] - ref[row + lane];
            counts[lane] += delta * delta > limits[lane] ? 1 : 0;
        }
    }
    for (size_t lane = 0; lane < TILE_LANES; lane++)
        count += counts[lane];
    return count >= 2 * EACH_WAY;
}

/* Keeps the largest values, largest first. */
static void keep_largest(double largest[EACH_WAY], double value)
{
    for (size_t i = 0; i < EACH_WAY; i++) {
        double kept = MAX(largest[i], value);
        value = MIN(largest[i], value);
        largest[i] = kept;
    }
}

static double floor_of(const struct search *search, double size)
{
    const struct hearing *hearing = search->hearing;
    return BOUNDS_FLOOR * size + search->least_floor + rounding_error(job_of(hearing->ref), size) +
           rounding_error(hearing->test->job, size);
}

/* What one more sample, in any of the pixels that it takes, could move them on average. */
static double step_of(const struct search *search, const struct reading (*readings)[BLOCK_PIXELS], int count,
                      size_t c)
{
    double largest = search->hearing->question->max_sample, step = 0;
    for (int i = 0; i < count; i++)
        largest =
            MAX(largest, MAX(fabs(readings[SIDE_REF][i].mean[c]), fabs(readings[SIDE_TEST][i].mean[c])));
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        const struct accumulator *job = job_of(plane_on(search->hearing, side));
        step = job && !is_picture(job) ? MAX(step, largest / (double)job->weights.total / EACH_WAY) : step;
    }
    return step;
}

/* Noise that a whole push shares shows only between pushes, whatever they hold. */
static double dof_of(const struct search *search, const double pooled[2])
{
    const struct side_reader *readers = search->sides.of;
    double dof[2];
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        dof[side] = readers[side].dof;
        if (readers[side].noise && !search->hearing->question->independent)
            dof[side] = MIN(dof[side], accumulator_spread(readers[side].noise->job).dof);
    }
    return readers[SIDE_REF].noise == readers[SIDE_TEST].noise
               ? dof[SIDE_REF]
               : combined_dof(pooled[SIDE_REF], dof[SIDE_REF], pooled[SIDE_TEST], dof[SIDE_TEST]);
}

static void judge_channel(struct search *search, struct window block,
                          const struct reading (*readings)[BLOCK_PIXELS], size_t c)
{
    uint32_t column = (uint32_t)block.x / BLOCK_SIDE, row = (uint32_t)block.y / BLOCK_SIDE;
    size_t at = 3 * cell_at(search->sides.grid->levels, column, row) + c;
    double pixels = block.width * block.height, pooled[2], above[EACH_WAY] = {0}, below[EACH_WAY] = {0},
           apart = 0, sizes = 0;
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++)
        pooled[side] = pooled_variance(search, side, at, pixels);
    double step = step_of(search, readings, block.width * block.height, c);
    for (int i = 0; i < block.width * block.height; i++) {
        if (!selection_has(search->hearing->selection, (uint32_t)(block.x + i % block.width),
                           (uint32_t)(block.y + i / block.width)))
            continue;
        const struct reading *ref = &readings[SIDE_REF][i], *test = &readings[SIDE_TEST][i];
        double delta = test->mean[c] - ref->mean[c], size = MAX(fabs(ref->mean[c]), fabs(test->mean[c]));
        double variance = MAX(ref->variance[c] + test->variance[c], pooled[SIDE_REF] + pooled[SIDE_TEST]);
        double floor = floor_of(search, size);
        keep_largest(delta > 0 ? above : below,
                     ratio_or_zero(fabs(delta) - floor, sqrt(variance + floor * floor + step * step)));
        apart += fabs(delta);
        sizes += size;
    }
    double z = MIN(above[EACH_WAY - 1], below[EACH_WAY - 1]);
    if (z * z <= search->z_squared)
        return;
    double clarity = z / sqrt(student_squared(search->z_squared, dof_of(search, pooled)));
    search->found.hinted = true;
    search->left = MIN(search->left, column), search->right = MAX(search->right, column + 1);
    search->top = MIN(search->top, row), search->bottom = MAX(search->bottom, row + 1);
    if (clarity > search->found.pattern.clarity)
        search->found.pattern =
            (parity_pattern){PARITY_PATTERN_FINE, .clarity = clarity, .size = apart / sizes};
}

static void judge_block(struct search *search, uint32_t column, uint32_t row)
{
    const struct grid *grid = search->sides.grid;
    struct window block = {(int)column * BLOCK_SIDE, (int)row * BLOCK_SIDE,
                           (int)cell_extent(grid->width, BLOCK_SIDE, column),
                           (int)cell_extent(grid->height, BLOCK_SIDE, row)};
    if (!may_differ(search, cell_at(grid->levels, column, row), block.width * block.height))
        return;
    struct reading readings[2][BLOCK_PIXELS];
    side_read(&search->sides, SIDE_REF, block, readings[SIDE_REF]);
    side_read(&search->sides, SIDE_TEST, block, readings[SIDE_TEST]);
    for (size_t c = 0; c < search->hearing->test->width; c++)
        judge_channel(search, block, readings, c);
}

struct pixel_findings judge_pixels(const struct hearing *hearing, double alpha, double least_floor)
{
    const struct grid *grid = &hearing->test->job->grid;
    const parity_rect region = hearing->selection->region;
    /* By Markov's inequality, which holds under any correlation, that many of a block's pixels are out at
     * most BLOCK_PIXELS / EACH_WAY times as often as one is. */
    double chances = (double)grid->blocks * hearing->test->width * BLOCK_PIXELS / EACH_WAY;
    struct search search = {hearing,
                            sides_of(hearing->question, hearing->ref, hearing->test, hearing->selection),
                            tail_squared(alpha / chances),
                            least_floor,
                            .left = UINT32_MAX,
                            .top = UINT32_MAX};
    for (size_t i = 0; i < TILE_VALUES; i++)
        search.expected.mean[i] = hearing->question->expected[i % 3];
    for (uint32_t row = region.y / BLOCK_SIDE; row * BLOCK_SIDE < region.y + region.height; row++)
        for (uint32_t column = region.x / BLOCK_SIDE; column * BLOCK_SIDE < region.x + region.width; column++)
            judge_block(&search, column, row);
    if (search.found.hinted)
        search.found.pattern.where = pixels_of_cells(
            hearing->selection, BLOCK_SIDE,
            (parity_rect){search.left, search.top, search.right - search.left, search.bottom - search.top});
    return search.found;
}
