#include <math.h>
#include <stdlib.h>

#include "golden/tiers.h"
#include "harness.h"
#include "image/srgb.h"

static struct raster random_raster(struct rng *rng, uint32_t width, uint32_t height, enum sample_type type)
{
    struct raster raster = {width, height, rng_between(rng, 3, 4), type};
    raster.samples = malloc(raster_bytes(&raster));
    ck_assert_ptr_nonnull(raster.samples);
    for (size_t i = 0; i < raster_bytes(&raster) / (type == SAMPLE_FLOAT ? sizeof(float) : 1); i++) {
        if (type == SAMPLE_FLOAT)
            ((float *)raster.samples)[i] = (float)(3 * rng_uniform(rng) - 0.1);
        else
            ((uint8_t *)raster.samples)[i] = (uint8_t)rng_next(rng);
    }
    return raster;
}

START_TEST(every_instruction_set_and_thread_count_gives_the_same_bits)
{
    struct rng rng = {_i};
    struct error err;
    uint32_t width = rng_between(&rng, 1, 300), height = rng_between(&rng, 1, 120);
    struct raster expected = random_raster(&rng, width, height, 1 << (_i % 3));
    struct raster actual = random_raster(&rng, width, height, 1 << (_i / 3));
    struct thread_pool *pool = thread_pool_create(3);
    struct golden_settings settings = golden_defaults();
    settings.limits[MEASURE_ABS_ERROR] = 0.5;
    struct golden_rules rules = golden_rules_for(&settings, (uint64_t)width * height, false);
    struct golden_marks none = {0};
    struct golden_metrics serial, other;
    ck_assert_int_eq(golden_measure(&expected, &actual, &rules, NULL, VECTORS_PORTABLE, &serial, none, &err),
                     PARITY_OK);
    ck_assert(serial.ssim < 0.9 && serial.max_delta_e > 1);

    for (enum vector_width vectors = VECTORS_PORTABLE; vectors <= widest_vectors(); vectors++) {
        ck_assert_int_eq(golden_measure(&expected, &actual, &rules, pool, vectors, &other, none, &err),
                         PARITY_OK);
        ck_assert(other.ssim == serial.ssim && other.max_delta_e == serial.max_delta_e);
        ck_assert(other.max_diff == serial.max_diff && other.changed == serial.changed);
        ck_assert(other.outliers == serial.outliers && other.total_diff == serial.total_diff);
        ck_assert(other.worst.x == serial.worst.x && other.worst.y == serial.worst.y);
    }
    thread_pool_destroy(pool);
    free(expected.samples);
    free(actual.samples);
}
END_TEST

START_TEST(srgb_bytes_survive_a_round_trip)
{
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        ck_assert_int_eq(srgb_byte(linear_from_srgb(byte / 255.0)), byte);
    ck_assert_int_eq(srgb_byte(0.5), 188); /* 255 (1.055 * 0.5^(1/2.4) - 0.055) = 187.5 */
    ck_assert_int_eq(srgb_byte(INFINITY), 255);
    ck_assert_int_eq(srgb_byte(NAN), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, every_instruction_set_and_thread_count_gives_the_same_bits, 0, 9);
    tcase_add_test(tests, srgb_bytes_survive_a_round_trip);
}
