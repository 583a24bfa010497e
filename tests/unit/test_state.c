/* Whatever a job holds comes back from its file with the same bits. */
#include <math.h>
#include <stdlib.h>

#include "stats/given.h"
#include "stats/ingest.h"
#include "store/state.h"
#include "tests/unit/jobs.h"

#define LONGEST_SIDE 20
#define MOST_CHANNELS 24
#define MOST_VALUES ((size_t)LONGEST_SIDE * LONGEST_SIDE * MOST_CHANNELS)

static struct error err;
static struct layers layers;
static double values[MOST_VALUES], squares[MOST_VALUES];

static void choose_layers(struct rng *rng)
{
    static const char *const names[] = {"Tiefe ü", "Combined", "S0"};
    static const char *const channels[MOST_CHANNELS] = {"400 nm", NULL, "λ"};
    layers.count = layers.name_count = 0;
    for (size_t i = 0; i < COUNT_OF(names) && (i == 0 || rng_next(rng) % 4); i++)
        ck_assert(!layers_add(&layers, names[i], rng_between(rng, 1, MOST_CHANNELS / COUNT_OF(names)),
                              rng_next(rng) % 2 ? channels : NULL, &err));
}

static void choose_values(struct rng *rng)
{
    for (size_t i = 0; i < MOST_VALUES; i++) {
        values[i] = rng_uniform(rng) - 0.25;
        squares[i] = 1 + rng_uniform(rng);
    }
}

static int push_values(struct accumulator *job, int64_t pair_index)
{
    struct push push = {.source = "source",
                        .sequence = (uint64_t)pair_index + 1,
                        .width = job->grid.width,
                        .height = job->grid.height,
                        .kind = PARITY_SUMS,
                        .precision = PARITY_FLOAT64,
                        .samples = 4,
                        .pair_index = pair_index,
                        .coarse = pair_index == 1,
                        .half = pair_index == 33,
                        .time = (double)pair_index,
                        .values = values,
                        .squares = squares,
                        .layers = &layers};
    struct push_outcome outcome;
    accumulator_push(job, &push, 1, NULL, &outcome);
    return outcome.err.code;
}

static bool same(const void *a, const void *b, size_t bytes)
{
    return memcmp(a, b, bytes) == 0;
}

static void assert_same_job(const struct accumulator *a, const struct accumulator *b)
{
    ck_assert(a->layers->count == b->layers->count && a->layers->name_count == b->layers->name_count);
    ck_assert(same(a->layers->items, b->layers->items, a->layers->count * sizeof(struct layer)));
    ck_assert(same(a->layers->channel_names, b->layers->channel_names, sizeof a->layers->channel_names));
    ck_assert(same(&a->weights, &b->weights, sizeof a->weights) &&
              same(&a->incidents, &b->incidents, sizeof a->incidents));
    ck_assert(a->half == b->half && a->trail.longest == b->trail.longest &&
              a->anchors.echoed == b->anchors.echoed);
    ck_assert(a->noise.origin == b->noise.origin && a->noise.has_spread == b->noise.has_spread &&
              a->noise.dof == b->noise.dof && a->noise.looks == b->noise.looks);
    ck_assert_str_eq(a->first_nonfinite, b->first_nonfinite);
    ck_assert_uint_eq(accumulator_identity(a), accumulator_identity(b));
    assert_same_bits(a, b);
    ck_assert_uint_eq(pairs_bytes(a->pairs, accumulator_blocks(a)),
                      pairs_bytes(b->pairs, accumulator_blocks(b)));
    for (unsigned group = 0; a->pairs && group < PAIR_GROUPS; group++)
        if (a->pairs->groups[group].batches)
            ck_assert(pairs_match(a->pairs, b->pairs, group) &&
                      same(a->pairs->groups[group].sums, b->pairs->groups[group].sums,
                           3 * accumulator_blocks(a) * sizeof(double)));
}

static struct accumulator *through_a_file(const struct accumulator *job)
{
    struct accumulator *read = NULL;
    struct state_outline outline;
    parity_status status;
    uint64_t identity;
    struct state_place place = {0};
    place.bytes = state_bytes(job, place);
    place.memory = malloc(place.bytes);
    ck_assert(!state_write(job, place, &err) && !state_read(place, &read, &err));
    ck_assert(!state_peek(place, &outline, &err) && !state_scan(place, &status, &identity, &err));
    ck_assert_uint_eq(outline.memory, accumulator_bytes(read));
    ck_assert_uint_eq(identity, accumulator_identity(job));
    ck_assert_uint_eq(status.channels, layers_channels(job->layers));
    assert_same_job(job, read);
    free(place.memory);
    return read;
}

START_TEST(a_layered_job_goes_on_from_its_file_as_if_never_saved)
{
    struct rng rng = {(uint64_t)_i};
    struct accumulator *job = NULL;
    choose_layers(&rng);
    ck_assert(!accumulator_create(rng_between(&rng, 1, LONGEST_SIDE), rng_between(&rng, 1, LONGEST_SIDE),
                                  PARITY_SUMS, &layers, &job, &err));
    for (int64_t index = 1; index < 40; index += 16) {
        choose_values(&rng);
        ck_assert_int_eq(push_values(job, index), PARITY_OK);
    }
    values[0] = NAN;
    ck_assert_int_eq(push_values(job, 34), PARITY_ENONFINITE);
    job->trail.longest = 2;
    job->anchors.echoed = 3;
    ck_assert(job->half && job->incidents.coarse);

    struct accumulator *read = through_a_file(job);
    choose_values(&rng);
    ck_assert(!push_values(job, 35) && !push_values(read, 35));
    assert_same_job(job, read);
    accumulator_destroy(job);
    accumulator_destroy(read);
}
END_TEST

START_TEST(a_finished_picture_stays_one)
{
    struct rng rng = {(uint64_t)_i};
    struct accumulator *job = NULL;
    choose_layers(&rng);
    choose_values(&rng);
    struct given_picture picture = {.width = 17,
                                    .height = 9,
                                    .layers = &layers,
                                    .origin = _i,
                                    .samples = _i == PARITY_NOISE_BORROWED ? 64 : 0,
                                    .precision = PARITY_FLOAT64,
                                    .mean = values,
                                    .variance = _i < PARITY_NOISE_BORROWED ? squares : NULL};
    ck_assert(!accumulator_from_picture(&picture, &job, &err));
    if (_i == PARITY_NOISE_GIVEN)
        job->noise = (struct noise){PARITY_NOISE_GIVEN, .has_spread = true, .dof = 11, .looks = 12};
    struct accumulator *read = through_a_file(job);
    ck_assert_int_eq(read->noise.origin, _i);
    ck_assert_int_eq(state_write(job, (struct state_place){.fd = -1, .format_1 = true}, &err),
                     PARITY_EVERSION);
    ck_assert_ptr_nonnull(strstr(err.message, "finished picture"));
    accumulator_destroy(job);
    accumulator_destroy(read);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_layered_job_goes_on_from_its_file_as_if_never_saved, 0, 40);
    tcase_add_loop_test(tests, a_finished_picture_stays_one, PARITY_NOISE_GIVEN, PARITY_NOISE_NONE + 1);
}
