#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "stats/median.h"
#include "tests/unit/jobs.h"

static double push_mean(const struct push *push, size_t i)
{
    return push_value(push, push->values, i) / (push->kind == PARITY_SUMS ? (double)push->samples : 1);
}

/* Batches: sum w (b - mean)^2 / ((k - 1) W). Sums: max(0, (sum x^2 - n mean^2) / (n - 1)) / n. */
static void two_pass(const struct push_list *list, size_t i, double *mean, double *variance)
{
    long double total = 0, sum = 0, squares = 0, deviations = 0;
    for (const struct push *push = list->pushes; push < list->pushes + list->count; push++) {
        total += push->samples;
        sum += (long double)push->samples * push_mean(push, i);
        squares += push_value(push, push->squares, i);
    }
    *mean = (double)(sum / total);
    for (const struct push *push = list->pushes; push < list->pushes + list->count; push++)
        deviations += push->samples * powl(push_mean(push, i) - sum / total, 2);
    *variance = (double)(list->pushes->kind == PARITY_SUMS
                             ? fmaxl(0, (squares - sum * sum / total) / (total - 1)) / total
                             : deviations / ((list->count - 1) * total));
}

static void assert_pixels_match_two_passes(const struct accumulator *accumulator,
                                           const struct push_list *list)
{
    double means[3 * 40], variances[3 * 40], mean, variance;
    size_t row = 3 * (size_t)accumulator->grid.width;
    for (uint32_t y = 0; y < accumulator->grid.height; y++) {
        plane_estimate_row(accumulator->planes, y, means, variances);
        for (size_t i = 0; i < row; i++) {
            two_pass(list, y * row + i, &mean, &variance);
            assert_close(means[i], mean, 10);
            assert_close(variances[i], variance, 10);
        }
    }
}

static double cell_mean(const struct push *push, const struct level *level, size_t cell, size_t channel)
{
    double sum = 0, count = 0;
    for (size_t pixel = 0; pixel < (size_t)push->width * push->height; pixel++) {
        if (cell_at(level, (uint32_t)(pixel % push->width) / level->side,
                    (uint32_t)(pixel / push->width) / level->side) == cell) {
            sum += push_mean(push, 3 * pixel + channel);
            count++;
        }
    }
    return sum / count;
}

static void assert_cells_match_two_passes(const struct accumulator *accumulator, const struct push_list *list)
{
    const struct level *level = accumulator->grid.levels;
    for (size_t i = 0; i < 3 * accumulator->grid.cells; i++) {
        level += i / 3 == level->first + (size_t)level->columns * level->rows;
        double values[MOST_PUSHES], mean = 0, m2 = 0, m3 = 0;
        for (size_t k = 0; k < list->count; k++) {
            values[k] = cell_mean(&list->pushes[k], level, i / 3, i % 3);
            mean += values[k] * (double)list->pushes[k].samples / (double)accumulator->weights.total;
        }
        for (size_t k = 0; k < list->count; k++) {
            m2 += (double)list->pushes[k].samples * pow(values[k] - mean, 2);
            m3 += (double)list->pushes[k].samples * pow(values[k] - mean, 3);
        }
        assert_close(accumulator->planes->cells.mean[i], mean, 10);
        assert_close(accumulator->planes->cells.m2[i], m2, 10 + m2);
        assert_close(accumulator->planes->cells.m3[i], m3, 10 + pow(m2, 1.5));
    }
}

START_TEST(streaming_equals_two_passes)
{
    struct push_list list = random_pushes(&(struct rng){_i}, 40, _i);
    struct accumulator *accumulator = accumulate(&list, 0, list.count, 1, NULL, NULL);
    assert_pixels_match_two_passes(accumulator, &list);
    assert_cells_match_two_passes(accumulator, &list);
    accumulator_destroy(accumulator);
    push_list_finish(&list);
}
END_TEST

START_TEST(merging_equals_two_passes)
{
    struct error err;
    struct push_list list = random_pushes(&(struct rng){100 + _i}, 40, _i);
    struct accumulator *early = accumulate(&list, 0, 2, 1, NULL, NULL),
                       *late = accumulate(&list, 2, list.count, 1, NULL, NULL);
    ck_assert_int_eq(accumulator_merge(late, early, &err), PARITY_OK);
    ck_assert_int_eq(accumulator_merge(late, early, &err), PARITY_EEXIST);
    assert_pixels_match_two_passes(late, &list);
    assert_cells_match_two_passes(late, &list);
    accumulator_destroy(early);
    accumulator_destroy(late);
    push_list_finish(&list);
}
END_TEST

START_TEST(kernels_threads_and_grouping_give_the_same_bits)
{
    /* The first three are large enough to be split over threads, and to have a sparse lattice. */
    struct push_list list = random_pushes(&(struct rng){200 + _i}, _i < 3 ? 750 : 90, _i);
    const struct kernels *kernels[4];
    kernels_supported(kernels);
    struct accumulator *plain = accumulate(&list, 0, list.count, 1, kernels[0], NULL);
    for (unsigned variant = 0; variant < 3; variant++) {
        struct thread_pool *pool = thread_pool_create(variant + 2);
        const struct kernels *chosen = kernels[variant] ? kernels[variant] : kernels[0];
        struct accumulator *other = accumulate(&list, 0, list.count, variant + 2, chosen, pool);
        assert_same_bits(plain, other);
        plane_summarise(other->planes);
        assert_same_bits(plain, other);
        for (size_t i = 1; i < plain->ledger.milestone_count; i++)
            ck_assert_double_eq(plain->ledger.milestones[i].noise, other->ledger.milestones[i].noise);
        accumulator_destroy(other);
        thread_pool_destroy(pool);
        if (!kernels[variant])
            kernels[variant + 1] = NULL;
    }
    accumulator_destroy(plain);
    push_list_finish(&list);
}
END_TEST

START_TEST(a_nonfinite_push_is_counted_and_changes_no_moment)
{
    struct rng rng = {300 + _i};
    struct push_list list = random_pushes(&rng, 40, _i);
    struct accumulator *clean = accumulate(&list, 0, 3, 1, NULL, NULL),
                       *spoilt = accumulate(&list, 0, 3, 1, NULL, NULL);
    struct push *push = &list.pushes[3];
    size_t place = rng_between(&rng, 0, (uint32_t)list.values - 1);
    void *plane = (void *)(push->kind == PARITY_SUMS && _i % 2 ? push->squares : push->values);
    float bad = _i % 4 < 2 ? NAN : -INFINITY;
    if (push->precision == PARITY_FLOAT64)
        ((double *)plane)[place] = bad;
    else
        ((float *)plane)[place] = bad;

    struct push_outcome outcome;
    char expected[64];
    for (int resend = 0; resend < 2; resend++) {
        accumulator_push(spoilt, push, 1, NULL, &outcome);
        ck_assert_int_eq(outcome.err.code, resend ? PARITY_OK : PARITY_ENONFINITE);
        ck_assert_uint_eq(spoilt->incidents.nonfinite, 1);
    }
    snprintf(expected, sizeof expected, "the first at (%zu, %zu)", place / 3 % push->width,
             place / 3 / push->width);
    ck_assert_ptr_nonnull(strstr(spoilt->first_nonfinite, expected));
    ck_assert(!pairs_have(spoilt->pairs, 3));
    assert_same_bits(clean, spoilt);
    accumulator_destroy(clean);
    accumulator_destroy(spoilt);
    push_list_finish(&list);
}
END_TEST

START_TEST(a_buffer_that_changes_after_its_scan_is_noticed_and_cannot_poison)
{
    const struct kernels *kernels = kernels_default();
    float values[TILE_VALUES] = {1, 2, 3};
    double scanned[3], m2[3], square[3], magnitude[3], roots[3];
    struct tile tile = {0};
    struct strip strip = {.values = values, .stride = TILE_LANES, .blocks = 1};
    kernels->scan(&strip, scanned);
    values[1] = NAN;
    ck_assert(!kernels->fold(&strip, scanned, blend_of(0, 1), &tile,
                             (struct block_sums){m2, square, magnitude}, roots));
    ck_assert_double_eq(tile.mean[1], 0);
    ck_assert_double_eq(tile.m2[1], 0);
    ck_assert(roots[0] == 1 && roots[1] == 0);

    struct grid grid;
    float fold[2] = {7, 7};
    grid_init(&grid, 2, 1);
    kernels->blend_points(&(struct point_run){&grid, values, 3, .samples = 1, .count = 2}, 0.5, fold);
    ck_assert(fold[0] == 7 && fold[1] == 3.5);
}
END_TEST

START_TEST(history_and_pair_groups_stay_bounded)
{
    static struct ledger ledger;
    for (uint64_t samples = 1; samples < LIMIT_SAMPLES; samples += samples / 50 + 1) {
        ledger_add_milestone(
            &ledger, &(struct milestone){(double)samples, samples, samples, 1 / sqrt((double)samples)});
        ck_assert(ledger.milestone_count <= LEDGER_HISTORY &&
                  ledger.milestones[ledger.milestone_count - 1].samples == samples);
    }
    ck_assert_double_eq_tol(ledger_convergence(&ledger), -0.5, 1e-12);
    ck_assert_double_eq(ledger_rate(&ledger), 1);
    ck_assert_uint_eq(pair_group_of(31), 31);
    ck_assert_uint_eq(pair_group_of(35), 32);
    ck_assert_uint_eq(pair_group_of(LIMIT_PAIR_INDEX - 1), PAIR_GROUPS - 1);
}
END_TEST

START_TEST(a_job_takes_at_most_88_bytes_a_pixel_at_1080p_and_64_from_4k_up)
{
    static const uint32_t sizes[][2] = {{1920, 1080}, {3840, 2160}, {4096, 2160},  {4096, 4096},
                                        {5120, 2880}, {7680, 4320}, {16384, 16384}};
    ck_assert_uint_le(accumulator_bytes_for(sizes[_i][0], sizes[_i][1], NULL),
                      (uint64_t)(_i ? 64 : 88) * sizes[_i][0] * sizes[_i][1]);
}
END_TEST

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

START_TEST(median_equals_sorting)
{
    struct rng rng = {400};
    double values[200], sorted[200];
    for (uint32_t count = 1; count <= COUNT_OF(values); count++) {
        for (size_t i = 0; i < count; i++)
            sorted[i] = values[i] = rng_between(&rng, 0, count % 3 ? 1000 : count % 4);
        qsort(sorted, count, sizeof *sorted, ascending);
        ck_assert_double_eq(median(values, count), (sorted[(count - 1) / 2] + sorted[count / 2]) / 2);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, streaming_equals_two_passes, 0, 12);
    tcase_add_loop_test(tests, merging_equals_two_passes, 0, 6);
    tcase_add_loop_test(tests, kernels_threads_and_grouping_give_the_same_bits, 0, 12);
    tcase_add_loop_test(tests, a_nonfinite_push_is_counted_and_changes_no_moment, 0, 12);
    tcase_add_test(tests, a_buffer_that_changes_after_its_scan_is_noticed_and_cannot_poison);
    tcase_add_test(tests, history_and_pair_groups_stay_bounded);
    tcase_add_loop_test(tests, a_job_takes_at_most_88_bytes_a_pixel_at_1080p_and_64_from_4k_up, 0, 7);
    tcase_add_test(tests, median_equals_sorting);
}
