/* What the compact form of a state file keeps, and what it takes. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "store/compact.h"
#include "store/state.h"
#include "tests/unit/jobs.h"

static struct error err;

static struct accumulator *compacted(const struct accumulator *job)
{
    struct accumulator *read = NULL;
    struct state_place place = {.compact = true};
    place.bytes = state_bytes(job, place);
    place.memory = malloc(place.bytes);
    ck_assert_msg(!state_write(job, place, &err) && !state_read(place, &read, &err), "%s", err.message);
    free(place.memory);
    return read;
}

static void assert_within(double actual, double expected, double allowed)
{
    if (!(fabs(actual - expected) <= allowed))
        ck_abort_msg("%.17g is not within %g of %.17g", actual, allowed, expected);
}

static void assert_pixel_is_kept(const struct plane *kept, const struct plane *plane, uint32_t x, uint32_t y)
{
    struct pixel pixel = plane_pixel(plane, x, y), rounded = plane_pixel(kept, x, y);
    size_t point = (size_t)y * plane->job->grid.width + x;
    double furthest = 0;
    for (size_t c = 0; c < 3; c++) {
        assert_within(rounded.mean[c], pixel.mean[c], 0x1p-29 * fabs(pixel.mean[c]));
        assert_within(rounded.m2[c], pixel.m2[c], 0x1p-13 * fabs(pixel.m2[c]));
    }
    for (size_t fold = 0; fold < FOLDS; fold++)
        if (plane->job->fold_samples[fold])
            furthest = MAX(furthest, fabs(plane->folds[fold][point] - grey_of(pixel.mean)));
    for (size_t fold = 0; fold < FOLDS; fold++)
        assert_within(kept->folds[fold][point], plane->folds[fold][point],
                      furthest / 126 + FLT_EPSILON * fabs((double)plane->folds[fold][point]));
}

/* Batches and both kinds of sums, at exposures whose M2 no float holds. */
START_TEST(every_figure_is_kept_to_its_stated_precision)
{
    static const double exposures[] = {1, 1e30, 1e-30};
    struct push_list list = random_pushes(&(struct rng){_i}, 30, _i);
    for (const struct push *push = list.pushes; push < list.pushes + list.count; push++) {
        double exposure = _i % 3 == 1 ? 1 : exposures[_i / 3];
        for (size_t i = 0; i < list.values; i++) {
            push_set_value(push, push->values, i, push_value(push, push->values, i) * exposure);
            if (push->kind == PARITY_SUMS)
                push_set_value(push, push->squares, i,
                               push_value(push, push->squares, i) * exposure * exposure);
        }
    }
    struct accumulator *job = accumulate(&list, 0, list.count, 1, NULL, NULL), *kept = compacted(job);
    for (uint32_t y = 0; y < job->grid.height; y++)
        for (uint32_t x = 0; x < job->grid.width; x++)
            assert_pixel_is_kept(kept->planes, job->planes, x, y);
    for (size_t k = 0; k < PLANE_ARRAYS; k++) {
        const double *exact = plane_values(job->planes, &plane_arrays[k]),
                     *rounded = plane_values(kept->planes, &plane_arrays[k]);
        double share = k == CELL_MEANS ? 0 : k == ROOT_MEANS ? 0x1p-29 : 0x1p-13;
        for (size_t i = 0; i < 3 * job->grid.cells; i++)
            assert_within(rounded[i], exact[i], share * fabs(exact[i]));
    }
    ck_assert_mem_eq(kept->fold_samples, job->fold_samples, sizeof job->fold_samples);
    ck_assert_mem_eq(kept->pairs->groups[1].sums, job->pairs->groups[1].sums,
                     3 * sizeof(double) * job->grid.blocks);
    ck_assert(tiles_are_alike_when_compact(kept->planes->tiles, job->planes->tiles));
    accumulator_destroy(job);
    accumulator_destroy(kept);
    push_list_finish(&list);
}
END_TEST

#define SIDE 64
#define POINTS ((size_t)SIDE * SIDE)

/* Every pixel is `first` in the first push, and `rest` in the other 15. */
static struct accumulator *flat_job(float first, float rest)
{
    static float values[3 * POINTS];
    struct accumulator *job = NULL;
    struct push_outcome outcome;
    ck_assert(!accumulator_create(SIDE, SIDE, PARITY_BATCHES, NULL, &job, &err));
    for (uint64_t sequence = 1; sequence <= FOLDS; sequence++) {
        for (size_t i = 0; i < 3 * POINTS; i++)
            values[i] = sequence == 1 ? first : rest;
        accumulator_push(
            job,
            &(struct push){"source", sequence, SIDE, SIDE, .samples = 1, .pair_index = -1, .values = values},
            1, NULL, &outcome);
    }
    return job;
}

START_TEST(a_picture_without_noise_keeps_its_pixels_and_folds_to_the_bit)
{
    static const float levels[] = {0, 0.1f, -3e-20f, FLT_MAX};
    struct accumulator *job = flat_job(levels[_i], levels[_i]), *kept = compacted(job);
    ck_assert_mem_eq(kept->planes->tiles, job->planes->tiles, sizeof(struct tile));
    for (size_t fold = 0; fold < FOLDS; fold++)
        ck_assert_mem_eq(kept->planes->folds[fold], job->planes->folds[fold], POINTS * sizeof(float));
    accumulator_destroy(job);
    accumulator_destroy(kept);
}
END_TEST

/* The other folds lie 127 / 15 = 8.47 steps below the mean, so rounding to the nearest would put them all
 * 0.47 steps too high. At random, an error's SD is half a step, and these means have 1 / 128 and 1 / 256. */
START_TEST(beside_a_firefly_the_folds_errors_are_unbiased_and_unrelated)
{
    struct accumulator *job = flat_job(1001, 1), *kept = compacted(job);
    double step = 1000.0 * 15 / 16 / 127, bias = 0, product = 0;
    for (size_t point = 0; point < POINTS; point++) {
        double one = (kept->planes->folds[1][point] - 1) / step,
               other = (kept->planes->folds[2][point] - 1) / step;
        bias += one / POINTS;
        product += one * other / POINTS;
    }
    assert_within(bias, 0, 0.04);
    assert_within(product, 0, 0.02);
    accumulator_destroy(job);
    accumulator_destroy(kept);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_figure_is_kept_to_its_stated_precision, 0, 9);
    tcase_add_loop_test(tests, a_picture_without_noise_keeps_its_pixels_and_folds_to_the_bit, 0, 4);
    tcase_add_test(tests, beside_a_firefly_the_folds_errors_are_unbiased_and_unrelated);
}
