/* Layers in an accumulator, and their names. */
#include <math.h>
#include <stdlib.h>

#include "tests/unit/jobs.h"

#define LAYERS 4
#define PUSHES 6
#define LARGEST_SIDE 260

/* One series of pushes, of all the layers or of some, in any order. A value hangs on its layer's name alone.
 */
struct series {
    struct layers layers;
    struct push_list list;
};

struct shape {
    uint32_t width, height, channels[LAYERS];
    int variant; /* as for random_pushes */
    uint64_t seed;
};

static const char *const names[LAYERS] = {"albedo", "Combined", "depth", "bands"};

static struct shape random_shape(int trial)
{
    struct rng rng = {500 + trial};
    uint32_t side = trial < 3 ? LARGEST_SIDE : 80; /* the first three are split over threads */
    struct shape shape = {rng_between(&rng, trial < 3 ? 240 : 1, side),
                          rng_between(&rng, trial < 3 ? 240 : 1, side), .variant = trial % 3,
                          .seed = rng_next(&rng)};
    for (size_t i = 0; i < LAYERS; i++)
        shape.channels[i] = rng_between(&rng, 1, i + 1 == LAYERS ? 8 : 3);
    return shape;
}

static void fill_layer(const struct push *push, const struct layer *layer, size_t start, struct rng rng)
{
    size_t pixels = (size_t)push->width * push->height;
    for (uint32_t channel = 0; channel < layer->channels; channel++) {
        uint32_t first = channel - channel % PLANE_CHANNELS, width = plane_width(layer, first);
        for (size_t pixel = 0; pixel < pixels; pixel++) {
            size_t i = (start + first) * pixels + pixel * width + channel - first;
            double mean = channel + rng_uniform(&rng),
                   samples = push->kind == PARITY_SUMS ? (double)push->samples : 1;
            push_set_value(push, push->values, i, mean * samples);
            push_set_value(push, push->squares, i, (mean * mean + 1) * samples);
        }
    }
}

/* `order` lists the layers by their digits. */
static struct series *series_of(const struct shape *shape, const char *order)
{
    struct error err;
    struct series *series = calloc(1, sizeof *series);
    ck_assert_ptr_nonnull(series);
    for (const char *digit = order; *digit; digit++)
        ck_assert(
            !layers_add(&series->layers, names[*digit - '0'], shape->channels[*digit - '0'], NULL, &err));
    size_t values = (size_t)shape->width * shape->height * layers_channels(&series->layers);
    for (size_t k = 0; k < PUSHES; k++) {
        struct push *push = &series->list.pushes[series->list.count++];
        *push = (struct push){.source = k < 2 ? "early" : "late",
                              .sequence = k + 1,
                              .width = shape->width,
                              .height = shape->height,
                              .kind = shape->variant ? PARITY_SUMS : PARITY_BATCHES,
                              .precision = shape->variant == 2 ? PARITY_FLOAT64 : PARITY_FLOAT32,
                              .samples = 1 + k % 3,
                              .pair_index = (int64_t)k,
                              .values = malloc(values * sizeof(double)),
                              .squares = malloc(values * sizeof(double)),
                              .layers = &series->layers};
        ck_assert(push->values && push->squares);
        for (uint32_t i = 0; i < series->layers.count; i++)
            fill_layer(push, &series->layers.items[i], channels_before(&series->layers, i),
                       (struct rng){shape->seed + LAYERS * k + (uint64_t)order[i]});
    }
    return series;
}

static void series_destroy(struct series *series)
{
    push_list_finish(&series->list);
    free(series);
}

static struct accumulator *job_of_layers(const struct shape *shape, const char *order, size_t first,
                                         size_t end)
{
    struct series *series = series_of(shape, order);
    struct accumulator *job = accumulate(&series->list, first, end, 1, NULL, NULL);
    series_destroy(series);
    return job;
}

static void assert_holds_layers_of(const struct accumulator *job, const struct accumulator *part)
{
    for (const struct plane *plane = part->planes; plane < part->planes + part->plane_count; plane++) {
        int layer = layers_find(job->layers, part->layers->items[plane->layer].name);
        ck_assert_int_ge(layer, 0);
        const struct plane *twin = accumulator_layer(job, (uint32_t)layer) + plane->first / PLANE_CHANNELS;
        assert_same_plane(twin, plane);
        for (unsigned group = 0; group < PUSHES; group++)
            ck_assert_mem_eq(job->pairs->groups[group].sums + 3 * first_paired_block(twin),
                             part->pairs->groups[group].sums + 3 * first_paired_block(plane),
                             3 * sizeof(double) * job->grid.blocks);
    }
}

START_TEST(a_layer_gives_the_same_bits_alone_as_beside_others_with_every_kernel)
{
    struct shape shape = random_shape(_i);
    struct series *series = series_of(&shape, "3012");
    struct accumulator *alone[LAYERS];
    const struct kernels *kernels[4];
    kernels_supported(kernels);
    for (size_t i = 0; i < LAYERS; i++)
        alone[i] = job_of_layers(&shape, (char[]){(char)('0' + i), '\0'}, 0, PUSHES);
    for (unsigned k = 0; kernels[k]; k++) {
        struct thread_pool *pool = thread_pool_create(k + 2);
        struct accumulator *all = accumulate(&series->list, 0, PUSHES, k + 2, kernels[k], pool);
        ck_assert_str_eq(all->layers->items->name, "Combined");
        for (size_t i = 0; i < LAYERS; i++)
            assert_holds_layers_of(all, alone[i]);
        accumulator_destroy(all);
        thread_pool_destroy(pool);
    }
    for (size_t i = 0; i < LAYERS; i++)
        accumulator_destroy(alone[i]);
    series_destroy(series);
}
END_TEST

/* The values of one channel, three times over. */
static const void *tripled(const struct push *push, const void *values)
{
    size_t pixels = (size_t)push->width * push->height;
    void *wide = malloc(3 * pixels * sizeof(double));
    ck_assert_ptr_nonnull(wide);
    for (size_t i = 0; i < 3 * pixels; i++)
        push_set_value(push, wide, i, push_value(push, values, i / 3));
    return wide;
}

START_TEST(one_channel_gives_the_same_bits_as_a_grey_picture)
{
    struct shape shape = random_shape(_i);
    shape.channels[2] = 1;
    struct series *series = series_of(&shape, "2");
    struct push_list grey = series->list;
    for (struct push *push = grey.pushes; push < grey.pushes + PUSHES; push++) {
        push->values = tripled(push, push->values);
        push->squares = tripled(push, push->squares);
        push->layers = NULL;
    }
    struct accumulator *narrow = accumulate(&series->list, 0, PUSHES, 3, NULL, NULL),
                       *wide = accumulate(&grey, 0, PUSHES, 1, NULL, NULL);
    double rows[2][2][3 * LARGEST_SIDE];
    for (uint32_t y = 0; y < shape.height; y++) {
        memset(rows, 0, sizeof rows);
        plane_get_row(narrow->planes, y, rows[0][0], rows[0][1]);
        plane_get_row(wide->planes, y, rows[1][0], rows[1][1]);
        ck_assert_mem_eq(rows[0], rows[1], sizeof *rows);
        plane_set_row(narrow->planes, y, rows[1][0], rows[1][1]);
    }
    assert_same_plane(narrow->planes, wide->planes);
    plane_summarise(narrow->planes);
    assert_same_plane(narrow->planes, wide->planes);
    accumulator_destroy(narrow);
    accumulator_destroy(wide);
    push_list_finish(&grey);
    series_destroy(series);
}
END_TEST

START_TEST(the_order_of_layers_changes_no_bit_of_a_push_or_a_merge)
{
    struct shape shape = random_shape(3 + _i);
    struct error err;
    struct accumulator *jobs[2];
    for (size_t mixed = 0; mixed < 2; mixed++) {
        struct series *last = series_of(&shape, mixed ? "2130" : "0123");
        struct accumulator *late = job_of_layers(&shape, mixed ? "3210" : "0123", 2, PUSHES - 1);
        struct push_outcome outcome;
        accumulator_push(late, &last->list.pushes[PUSHES - 1], 1, NULL, &outcome);
        jobs[mixed] = job_of_layers(&shape, "0123", 0, 2);
        ck_assert(!outcome.err.code && !accumulator_merge(jobs[mixed], late, &err));
        accumulator_destroy(late);
        series_destroy(last);
    }
    assert_holds_layers_of(jobs[0], jobs[1]);
    ck_assert_mem_eq(jobs[0]->ledger.fingerprints, jobs[1]->ledger.fingerprints, PUSHES * sizeof(uint64_t));
    accumulator_destroy(jobs[0]);
    accumulator_destroy(jobs[1]);
}
END_TEST

START_TEST(a_push_that_is_wrong_in_one_layer_changes_none)
{
    static const struct {
        const char *order;
        int code;
        const char *named;
    } cases[] = {{"012", PARITY_EMISMATCH, "bands"},
                 {"0123", PARITY_EMISMATCH, "depth"},
                 {"0123", PARITY_ENONFINITE, "bands"}};
    struct shape shape = random_shape(3), other = shape;
    other.channels[2] += _i == 1;
    struct accumulator *clean = job_of_layers(&shape, "0123", 0, PUSHES),
                       *job = job_of_layers(&shape, "0123", 0, PUSHES);
    struct series *series = series_of(&other, cases[_i].order);
    struct push *push = series->list.pushes;
    struct push_outcome outcome;
    push->sequence = PUSHES + 1;
    push->pair_index = -1;
    if (_i == 2)
        push_set_value(push, push->values,
                       (size_t)shape.width * shape.height * layers_channels(push->layers) - 1, NAN);
    accumulator_push(job, push, 1, NULL, &outcome);
    ck_assert_int_eq(outcome.err.code, cases[_i].code);
    ck_assert_ptr_nonnull(strstr(outcome.err.message, cases[_i].named));
    ck_assert_uint_eq(job->weights.count, PUSHES);
    assert_holds_layers_of(job, clean);
    accumulator_destroy(clean);
    accumulator_destroy(job);
    series_destroy(series);
}
END_TEST

START_TEST(layers_are_refused_by_name_past_their_limits)
{
    static struct layers layers;
    struct error err;
    char name[PARITY_LAYER_NAME_MAX + 2] = {0};
    ck_assert(!layers_add(&layers, "bands", PARITY_CHANNELS_MAX - 1, NULL, &err));
    ck_assert_int_eq(layers_add(&layers, "uv", 2, NULL, &err), PARITY_ELIMIT);
    ck_assert(strstr(err.message, "'uv'") && strstr(err.message, "256"));
    ck_assert_int_eq(layers_add(&layers, "bands", 1, NULL, &err), PARITY_EINVAL);
    ck_assert_int_eq(layers_add(&layers, "red\033[31m", 1, NULL, &err), PARITY_EINVAL);
    ck_assert_int_eq(layers_add(&layers, memset(name, 'n', sizeof name - 1), 1, NULL, &err), PARITY_ELIMIT);
    ck_assert(!layers_add(&layers, name + 1, 1, (const char *[]){"Z"}, &err) && !layers_check(&layers, &err));
    ck_assert(layers.count == 2 && !layers_channel_name(&layers, 0, 7)[0]);
    ck_assert_str_eq(layers_channel_name(&layers, 1, 0), "Z");
}
END_TEST

START_TEST(channels_that_are_named_otherwise_do_not_match)
{
    static const struct layers colour = {1, 3, {{"L", 3}}, {"R", "G", "B"}},
                               axes = {1, 3, {{"L", 3}}, {"x", "y", "z"}},
                               swapped = {1, 3, {{"L", 3}}, {"B", "G", "R"}}, unnamed = {1, 0, {{"L", 3}}},
                               bands = {1, 3, {{"L", 3}}, {"400nm", "500nm", "600nm"}};
    static const struct {
        const struct layers *a, *b;
        bool match;
    } cases[] = {{&colour, &axes, true},     {&unnamed, &swapped, true}, {&plain_layers, &bands, true},
                 {&colour, &swapped, false}, {&bands, &axes, false},     {&plain_layers, &swapped, false}};
    uint8_t place[PARITY_CHANNELS_MAX];
    struct error err;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        ck_assert_int_eq(!layers_match("a", cases[i].a, "b", cases[i].b, place, &err), cases[i].match);
        ck_assert_int_eq(!layers_match("b", cases[i].b, "a", cases[i].a, place, &err), cases[i].match);
    }
}
END_TEST

START_TEST(variances_and_ids_are_told_from_means)
{
    static const char *const means[] = {"RGB", "Combined.A", "Denoising Depth", "liquid",          "Indirect",
                                        "S0",  "varnish",    "solid_angle",     "refraction_index"};
    static const char *const others[] = {"Variance", "RelativeVariance", "box_var",
                                         "IndexOB",  "CryptoObject00",   "objectId",
                                         "ObjectID", "Material Index",   "Debug Sample Count",
                                         "id"};
    for (size_t i = 0; i < COUNT_OF(means); i++)
        ck_assert_msg(layer_is_mean(means[i]), "%s", means[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!layer_is_mean(others[i]), "%s", others[i]);
}
END_TEST

START_TEST(a_layer_is_found_as_users_type_it_unless_that_is_ambiguous)
{
    static const struct layers layers = {
        5, 0, {{"Left.Normal", 3}, {"Right.Normal", 3}, {"Left.Depth", 1}, {"A", 1}, {"GlossDir", 3}}};
    static const struct {
        const char *typed;
        int found;
    } cases[] = {{"Right.Normal", 1}, {"depth", 2}, {"ViewLayer.GlossDir", 4},
                 {"Normal", -1},      {"Dir", -1},  {"GlossDir.A", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ck_assert_msg(layers_look_up(&layers, cases[i].typed) == cases[i].found, "%s", cases[i].typed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_layer_gives_the_same_bits_alone_as_beside_others_with_every_kernel, 0, 18);
    tcase_add_loop_test(tests, one_channel_gives_the_same_bits_as_a_grey_picture, 0, 12);
    tcase_add_loop_test(tests, the_order_of_layers_changes_no_bit_of_a_push_or_a_merge, 0, 6);
    tcase_add_loop_test(tests, a_push_that_is_wrong_in_one_layer_changes_none, 0, 3);
    tcase_add_test(tests, layers_are_refused_by_name_past_their_limits);
    tcase_add_test(tests, channels_that_are_named_otherwise_do_not_match);
    tcase_add_test(tests, variances_and_ids_are_told_from_means);
    tcase_add_test(tests, a_layer_is_found_as_users_type_it_unless_that_is_ambiguous);
}
