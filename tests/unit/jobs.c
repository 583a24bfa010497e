#include "tests/unit/jobs.h"

#include <math.h>
#include <stdlib.h>

void push_set_value(const struct push *push, const void *plane, size_t i, double value)
{
    if (push->precision == PARITY_FLOAT64)
        ((double *)plane)[i] = value;
    else
        ((float *)plane)[i] = (float)value;
}

double push_value(const struct push *push, const void *plane, size_t i)
{
    return push->precision == PARITY_FLOAT64 ? ((const double *)plane)[i] : ((const float *)plane)[i];
}

struct push_list random_pushes(struct rng *rng, uint32_t side, int variant)
{
    uint32_t width = rng_between(rng, side > 100 ? side - 20 : 1, side),
             height = rng_between(rng, side > 100 ? side - 20 : 1, side);
    struct push_list list = {rng_between(rng, 4, MOST_PUSHES), 3 * (size_t)width * height};
    for (size_t k = 0; k < list.count; k++) {
        struct push *push = &list.pushes[k];
        *push = (struct push){.source = k < 2 ? "early" : "late",
                              .sequence = k + 1,
                              .width = width,
                              .height = height,
                              .kind = variant % 3 ? PARITY_SUMS : PARITY_BATCHES,
                              .precision = variant % 3 == 2 ? PARITY_FLOAT64 : PARITY_FLOAT32,
                              .samples = rng_between(rng, 1, 5),
                              .pair_index = (int64_t)k};
        push->values = calloc(list.values, sizeof(double));
        push->squares = calloc(list.values, sizeof(double));
        ck_assert(push->values && push->squares);
        for (size_t i = 0; i < list.values; i++) {
            double sum = 0, squares = 0;
            for (uint64_t n = 0; n < push->samples; n++) {
                double sample = (double)(i % 7) * -log(rng_uniform(rng)) - 0.25;
                sum += sample;
                squares += sample * sample;
            }
            push_set_value(push, push->values, i,
                           push->kind == PARITY_SUMS ? sum : sum / (double)push->samples);
            push_set_value(push, push->squares, i, squares);
        }
    }
    return list;
}

void push_list_finish(struct push_list *list)
{
    for (size_t k = 0; k < list->count; k++) {
        free((void *)list->pushes[k].values);
        free((void *)list->pushes[k].squares);
    }
}

struct accumulator *accumulate(const struct push_list *list, size_t first, size_t end, size_t together,
                               const struct kernels *kernels, struct thread_pool *pool)
{
    struct error err;
    struct accumulator *accumulator = NULL;
    struct push_outcome outcomes[FOLD_TOGETHER];
    const struct push *pushes = list->pushes;
    ck_assert_int_eq(
        accumulator_create(pushes->width, pushes->height, pushes->kind, pushes->layers, &accumulator, &err),
        PARITY_OK);
    if (kernels)
        accumulator->kernels = kernels;
    for (size_t k = first; k < end; k += together)
        accumulator_push(accumulator, pushes + k, MIN(together, end - k), pool, outcomes);
    ck_assert_uint_eq(accumulator->weights.count, end - first);
    ck_assert_uint_eq(accumulator->incidents.torn, 0);
    return accumulator;
}

static bool same_bits(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) == 0;
}

void assert_same_plane(const struct plane *a, const struct plane *b)
{
    const struct grid *grid = &a->job->grid;
    size_t block_bytes = 3 * sizeof(double) * grid->blocks;
    struct tile rooms[2];
    bool same_pixels = true;
    for (size_t block = 0; block < grid->blocks; block++)
        same_pixels &=
            same_bits(plane_block(a, block, &rooms[0]), plane_block(b, block, &rooms[1]), sizeof *rooms);
    ck_assert(same_pixels);
    for (const struct plane_array *array = plane_arrays; array < plane_arrays + PLANE_ARRAYS; array++)
        ck_assert(
            same_bits(plane_values(a, array), plane_values(b, array), 3 * sizeof(double) * grid->cells));
    for (size_t fold = 0; fold < FOLDS; fold++)
        ck_assert(a->job->fold_samples[fold] == b->job->fold_samples[fold] &&
                  same_bits(a->folds[fold], b->folds[fold], sizeof(float) * lattice_points(&grid->lattice)));
    ck_assert(same_bits(&a->job->root_weights, &b->job->root_weights, sizeof(struct weights)));
    ck_assert(same_bits(a->blocks.m2, b->blocks.m2, block_bytes));
    ck_assert(same_bits(a->blocks.square, b->blocks.square, block_bytes));
    ck_assert(same_bits(a->blocks.magnitude, b->blocks.magnitude, block_bytes));
}

void assert_same_bits(const struct accumulator *a, const struct accumulator *b)
{
    ck_assert_uint_eq(a->plane_count, b->plane_count);
    for (uint32_t i = 0; i < a->plane_count; i++)
        assert_same_plane(&a->planes[i], &b->planes[i]);
}

void assert_close(double actual, double expected, double scale)
{
    /* Check logs every assertion that holds, which is slow by the thousand. */
    if (!(fabs(actual - expected) <= 1e-12 * scale))
        ck_abort_msg("%.17g is not %.17g", actual, expected);
}
