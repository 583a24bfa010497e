#include "stats/sides.h"

#define CORRELATION_BLOCKS 256
#define CLEAR_CORRELATION 4 /* standard errors */
#define PICTURE_DOF 30      /* assumed of a variance that came with a picture */

static struct side_reader reader_of(const struct plane *plane, const struct plane *other,
                                    const double *constant)
{
    struct side_reader reader = {plane, NULL, {constant[0], constant[1], constant[2]}, .gain = {1, 1, 1}};
    double share = 1;
    if (side_is(plane, PARITY_NOISE_BORROWED)) {
        reader.noise = other;
        share = lent_share(other, plane) * own_noise_factor(other, plane);
    } else if (plane && !side_is(plane, PARITY_NOISE_NONE)) {
        reader.noise = plane;
        share = own_noise_factor(plane, other);
    }
    const struct accumulator *job = job_of(reader.noise);
    reader.variance_scale = job ? share * pixel_variance_scale(job) : 0;
    reader.dof =
        job && !is_picture(job) ? (double)observation_count(job->kind, &job->weights) - 1 : PICTURE_DOF;
    if (!(reader.variance_scale > 0))
        reader.noise = NULL;
    return reader;
}

struct sides sides_of(const parity_question *question, const struct plane *ref, const struct plane *test,
                      const struct selection *selection)
{
    return (struct sides){&test->job->grid,
                          selection,
                          {[SIDE_REF] = reader_of(ref, test, question->expected),
                           [SIDE_TEST] = reader_of(test, ref, question->expected)}};
}

/* What turns a plane's means and M2 into readings. */
static struct reading scales_of(const struct side_reader *reader)
{
    struct reading scales;
    for (size_t c = 0; c < 3; c++) {
        scales.mean[c] = reader->gain[c];
        scales.variance[c] = reader->noise ? reader->variance_scale * reader->gain[c] * reader->gain[c] : 0;
    }
    return scales;
}

static int nearest(int place, uint32_t extent)
{
    return MAX(0, MIN(place, (int)extent - 1));
}

/* Where the run of places that lie in one block ends. */
static int end_of_run(int place, int end, uint32_t extent)
{
    int next = (nearest(place, extent) / BLOCK_SIDE + 1) * BLOCK_SIDE;
    return next >= (int)extent ? end : MIN(next, end);
}

/* The part of a window that lies in one block. */
static void read_block(const struct sides *sides, const struct side_reader *reader, struct window part,
                       struct reading *restrict readings, int stride)
{
    const struct grid *grid = sides->grid;
    size_t block = cell_at(grid->levels, nearest(part.x, grid->width) / BLOCK_SIDE,
                           nearest(part.y, grid->height) / BLOCK_SIDE);
    struct tile rooms[2];
    const struct tile *means = reader->means ? plane_block(reader->means, block, rooms) : NULL;
    const struct tile *noise = reader->noise && reader->noise != reader->means
                                   ? plane_block(reader->noise, block, rooms + 1)
                                   : means;
    struct reading scales = scales_of(reader);
    uint32_t width = grid->width;
    for (int y = 0; y < part.height; y++) {
        size_t row = (size_t)nearest(part.y + y, grid->height) % BLOCK_SIDE * TILE_LANES;
        for (int x = 0; x < part.width; x++) {
            size_t i = row + (size_t)nearest(part.x + x, width) % BLOCK_SIDE * 3;
            const double *mean = means ? means->mean + i : reader->constant,
                         *m2 = noise ? noise->m2 + i : mean;
            for (size_t c = 0; c < 3; c++) {
                readings[y * stride + x].mean[c] = mean[c] * scales.mean[c];
                readings[y * stride + x].variance[c] = fabs(m2[c]) * scales.variance[c];
            }
        }
    }
}

void side_read(const struct sides *sides, enum side side, struct window window, struct reading *readings)
{
    for (int top = window.y, bottom; top < window.y + window.height; top = bottom) {
        bottom = end_of_run(top, window.y + window.height, sides->grid->height);
        for (int left = window.x, right; left < window.x + window.width; left = right) {
            right = end_of_run(left, window.x + window.width, sides->grid->width);
            read_block(sides, &sides->of[side], (struct window){left, top, right - left, bottom - top},
                       readings + (top - window.y) * window.width + left - window.x, window.width);
        }
    }
}

static double add_cut_block(const struct sides *sides, uint32_t left, uint32_t top, struct reading sums[2])
{
    uint32_t selected[BLOCK_SIDE * BLOCK_SIDE], count = 0;
    for (uint32_t i = 0; i < COUNT_OF(selected); i++)
        if (selection_has(sides->selection, left + i % BLOCK_SIDE, top + i / BLOCK_SIDE))
            selected[count++] = i;
    for (enum side side = 0; count && side < 2; side++) {
        struct reading readings[COUNT_OF(selected)] = {0};
        side_read(sides, side, (struct window){(int)left, (int)top, BLOCK_SIDE, BLOCK_SIDE}, readings);
        for (uint32_t i = 0; i < count; i++) {
            for (size_t c = 0; c < 3; c++) {
                sums[side].mean[c] += readings[selected[i]].mean[c];
                sums[side].variance[c] += readings[selected[i]].variance[c];
            }
        }
    }
    return count;
}

/* From the sums that a plane keeps. The blocks must be of one size. */
static double add_whole_blocks(const struct sides *sides, uint32_t column, uint32_t row, uint32_t count,
                               struct reading sums[2])
{
    const struct grid *grid = sides->grid;
    size_t first = 3 * cell_at(grid->levels, column, row);
    double pixels = cell_pixels(grid, grid->levels, column, row);
    for (enum side side = 0; side < 2; side++) {
        const struct side_reader *reader = &sides->of[side];
        struct reading scales = scales_of(reader), run = {0};
        for (size_t i = first; i < first + 3 * (size_t)count; i += 3) {
            for (size_t c = 0; c < 3; c++) {
                run.mean[c] += reader->means ? reader->means->cells.mean[i + c] : reader->constant[c];
                run.variance[c] += reader->noise ? reader->noise->blocks.m2[i + c] : 0;
            }
        }
        for (size_t c = 0; c < 3; c++) {
            sums[side].mean[c] += run.mean[c] * pixels * scales.mean[c];
            sums[side].variance[c] += run.variance[c] * scales.variance[c];
        }
    }
    return pixels * count;
}

double sides_add_blocks(const struct sides *sides, uint32_t column, uint32_t row, uint32_t count,
                        struct reading sums[2])
{
    if (sides->selection->everything && (column + count) * BLOCK_SIDE <= sides->grid->width)
        return add_whole_blocks(sides, column, row, count, sums);
    double pixels = 0;
    for (uint32_t x = column; x < column + count; x++)
        pixels += selection_covers(sides->selection, sides->grid, x, row)
                      ? add_whole_blocks(sides, x, row, 1, sums)
                      : add_cut_block(sides, x * BLOCK_SIDE, row * BLOCK_SIDE, sums);
    return pixels;
}

double side_correlation(const struct sides *sides, enum side side)
{
    const struct plane *plane = sides->of[side].noise;
    if (!plane || (is_picture(plane->job) ? !plane->job->noise.has_spread : plane->job->weights.count < 2))
        return 1;
    const struct grid *grid = sides->grid;
    double scale = accumulator_spread(plane->job).variance / pixel_variance_scale(plane->job);
    double count = 0, sum = 0, squares = 0;
    for (size_t block = 0; block < grid->blocks; block += grid->blocks / CORRELATION_BLOCKS | 1) {
        const double *together = plane->cells.m2 + 3 * block, *apart = plane->blocks.m2 + 3 * block;
        double pixels =
            cell_pixels(grid, grid->levels, block % grid->levels->columns, block / grid->levels->columns);
        if (apart[0] + apart[1] + apart[2] <= 0)
            continue;
        double ratio = (together[0] + together[1] + together[2]) * scale * pixels * pixels /
                       (apart[0] + apart[1] + apart[2]);
        count++;
        sum += ratio;
        squares += ratio * ratio;
    }
    if (count < 2)
        return 1;
    double mean = sum / count, variance = (squares / count - mean * mean) / (count - 1);
    return (mean - 1) * (mean - 1) > CLEAR_CORRELATION * CLEAR_CORRELATION * variance ? mean : 1;
}
