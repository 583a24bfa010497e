/* FLIP on awkward pictures. tests/integration/test_flip.py holds it to NVIDIA's figures. */
#include <float.h>
#include <math.h>

#include "base/stated_limits.h"
#include "base/util.h"
#include "golden/flip.h"
#include "harness.h"

static struct raster random_raster(struct rng *rng, uint32_t width, uint32_t height, enum sample_type type)
{
    struct raster raster = {width, height, 3, type};
    raster.samples = malloc(raster_bytes(&raster));
    ck_assert_ptr_nonnull(raster.samples);
    for (size_t i = 0; i < raster_bytes(&raster) / (type == SAMPLE_FLOAT ? sizeof(float) : 1); i++) {
        if (type == SAMPLE_FLOAT)
            ((float *)raster.samples)[i] = (float)rng_uniform(rng);
        else
            ((uint8_t *)raster.samples)[i] = (uint8_t)rng_next(rng);
    }
    return raster;
}

static struct flip_figures measure(const struct raster *expected, const struct raster *actual, double ppd,
                                   float *errors)
{
    struct flip_figures figures;
    struct error err;
    ck_assert_int_eq(flip_measure(expected, actual, ppd, NULL, widest_vectors(), &figures, errors, &err),
                     PARITY_OK);
    ck_assert(figures.mean >= 0 && figures.mean <= figures.max + 1e-6 && figures.max <= 1);
    return figures;
}

/* Of two 8x8 grey pictures, each with one value in its top two rows and another below. */
static struct flip_figures measure_greys(float expected_top, float expected_rest, float actual_top,
                                         float actual_rest)
{
    float expected[8 * 8 * 3], actual[COUNT_OF(expected)];
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        expected[i] = i < COUNT_OF(expected) / 4 ? expected_top : expected_rest;
        actual[i] = i < COUNT_OF(expected) / 4 ? actual_top : actual_rest;
    }
    return measure(&(struct raster){8, 8, 3, SAMPLE_FLOAT, expected},
                   &(struct raster){8, 8, 3, SAMPLE_FLOAT, actual}, FLIP_DEFAULT_PPD, NULL);
}

START_TEST(every_instruction_set_and_thread_count_gives_the_same_bits)
{
    struct rng rng = {_i};
    struct error err;
    uint32_t width = rng_between(&rng, 1, 300), height = rng_between(&rng, 1, 140);
    struct raster expected = random_raster(&rng, width, height, 1 << (_i % 3));
    struct raster actual = random_raster(&rng, width, height, 1 << (_i / 3));
    struct thread_pool *pool = thread_pool_create(3);
    struct flip_figures serial = measure(&expected, &actual, 30, NULL), other;
    ck_assert(serial.mean > 0.1);
    for (enum vector_width vectors = VECTORS_PORTABLE; vectors <= widest_vectors(); vectors++) {
        ck_assert_int_eq(flip_measure(&expected, &actual, 30, pool, vectors, &other, NULL, &err), PARITY_OK);
        ck_assert(other.mean == serial.mean && other.max == serial.max);
    }
    thread_pool_destroy(pool);
    free(expected.samples);
    free(actual.samples);
}
END_TEST

/* 8 bits against the same in 16 are never stored alike, so no tile is skipped there. */
START_TEST(skipping_what_is_stored_alike_changes_no_error)
{
    enum {
        WIDTH = 270,
        HEIGHT = 140,
        PIXELS = WIDTH * HEIGHT
    };
    static uint8_t bytes[PIXELS * 3];
    static uint16_t words[PIXELS * 3];
    static float skipping[PIXELS], whole[PIXELS];
    struct rng rng = {_i};
    struct raster expected = random_raster(&rng, WIDTH, HEIGHT, SAMPLE_U8);
    memcpy(bytes, expected.samples, sizeof bytes);
    bytes[((size_t)rng_between(&rng, 54, 73) * WIDTH + rng_between(&rng, 118, 137)) * 3 + 2] ^= 0x80;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = (uint16_t)(bytes[i] * 257);
    measure(&expected, &(struct raster){WIDTH, HEIGHT, 3, SAMPLE_U16, words}, FLIP_DEFAULT_PPD, whole);
    struct flip_figures figures =
        measure(&expected, &(struct raster){WIDTH, HEIGHT, 3, SAMPLE_U8, bytes}, FLIP_DEFAULT_PPD, skipping);
    double sum = 0;
    size_t unequal = 0;
    for (size_t i = 0; i < PIXELS; i++) {
        sum += skipping[i];
        unequal += skipping[i] != whole[i];
    }
    ck_assert_uint_eq(unequal, 0);
    ck_assert(figures.max > 0.01);
    ck_assert_double_eq_tol(figures.mean, sum / PIXELS, 1e-9);
    free(expected.samples);
}
END_TEST

/* Flat pictures have no features, and blur to themselves. Green and blue are the colours farthest apart.
 * Black and white are 100 apart in lightness: 0.95 + 0.05 (100^0.7 / 41.276 - 0.4) / 0.6 = 0.96738. */
START_TEST(flat_colours_have_their_own_error_at_any_size_and_distance)
{
    const double ppds[] = {LIMIT_LEAST_PPD, 3, FLIP_DEFAULT_PPD, LIMIT_MOST_PPD};
    const uint32_t sizes[][2] = {{1, 1}, {200, 1}, {1, 70}};
    uint8_t black[600] = {0}, white[600], green[600], blue[600];
    for (size_t i = 0; i < sizeof black; i++)
        white[i] = 255, green[i] = i % 3 == 1 ? 255 : 0, blue[i] = i % 3 == 2 ? 255 : 0;
    struct raster a = {sizes[_i % 3][0], sizes[_i % 3][1], 3, SAMPLE_U8, black}, b = a;
    b.samples = white;
    ck_assert_double_eq_tol(measure(&a, &b, ppds[_i / 3], NULL).mean, 0.96738, 1e-4);
    a.samples = green, b.samples = blue;
    ck_assert_double_eq_tol(measure(&a, &b, ppds[_i / 3], NULL).mean, 1, 1e-4);
}
END_TEST

START_TEST(a_change_shows_at_any_magnitude_and_sign)
{
    const float values[] = {1e-25f, 1e-9f, 1e6f, FLT_MAX / 2, -1, -1e30f};
    float value = values[_i];
    ck_assert_double_eq_tol(measure_greys(value, value, 2 * value, 2 * value).mean,
                            measure_greys(1, 1, 2, 2).mean, 1e-4);
    ck_assert(measure_greys(value, value, -value, -value).mean > 0.9);
    ck_assert(measure_greys(0, 0, value, value).mean > 0.9);
    ck_assert(measure_greys(value, value, 0, 0).mean > 0.9);
    ck_assert(measure_greys(value, 0, value / 2, 0).max > 0.1);
}
END_TEST

START_TEST(black_and_values_that_are_not_finite_give_finite_figures)
{
    ck_assert(measure_greys(0, 0, -0.0f, -0.0f).max == 0);
    ck_assert(measure_greys(NAN, 1, INFINITY, 1).max > 0.9);
    ck_assert(measure_greys(-INFINITY, INFINITY, FLT_TRUE_MIN, NAN).max > 0.9);
    /* From 1 down to FLT_EPSILON, which stands in for a median of 0. */
    struct flip_exposures exposures = measure_greys(1, 0, 2, 0).exposures;
    ck_assert_double_eq_tol(exposures.stop - exposures.start, 23, 1e-5);
}
END_TEST

START_TEST(a_distance_past_the_limits_is_refused)
{
    const double ppds[] = {0, -67, LIMIT_MOST_PPD + 0.5, INFINITY, NAN};
    struct raster pixel = {1, 1, 3, SAMPLE_U8, (uint8_t[3]){0}};
    struct flip_figures figures;
    struct error err;
    ck_assert_int_eq(flip_measure(&pixel, &pixel, ppds[_i], NULL, VECTORS_PORTABLE, &figures, NULL, &err),
                     PARITY_EINVAL);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_instruction_set_and_thread_count_gives_the_same_bits, 0, 9);
    tcase_add_loop_test(tests, skipping_what_is_stored_alike_changes_no_error, 0, 8);
    tcase_add_loop_test(tests, flat_colours_have_their_own_error_at_any_size_and_distance, 0, 12);
    tcase_add_loop_test(tests, a_change_shows_at_any_magnitude_and_sign, 0, 6);
    tcase_add_test(tests, black_and_values_that_are_not_finite_give_finite_figures);
    tcase_add_loop_test(tests, a_distance_past_the_limits_is_refused, 0, 5);
}
