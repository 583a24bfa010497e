/* libparity's ways of pushing, against a real daemon. */
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "client/ctl/launch/private_daemon.h"
#include "parity.h"
#include "tests/unit/jobs.h"

#define TILE_THREADS 4

static struct private_daemon daemon_of_test;
static parity_client *client;

static parity_client *connect_with(parity_options options)
{
    parity_client *made = NULL;
    options.size = sizeof options;
    options.socket = daemon_of_test.socket;
    ck_assert_int_eq(parity_connect(&options, &made), PARITY_OK);
    return made;
}

static void set_up(void)
{
    struct error err;
    ck_assert_int_eq(private_daemon_start(&daemon_of_test, &err), PARITY_OK);
    client = connect_with((parity_options){0});
}

static void tear_down(void)
{
    int code = parity_close(client);
    private_daemon_stop(&daemon_of_test);
    ck_assert_int_eq(code, PARITY_OK);
}

static void ok(int code)
{
    if (code != PARITY_OK)
        ck_abort_msg("%s", parity_last_error());
}

static parity_batch batch_of(const char *job, const struct push *push)
{
    return (parity_batch){sizeof(parity_batch), job, {push->width, push->height}, push->samples, -1};
}

static parity_sums sums_of(const char *job, const struct push *push)
{
    return (parity_sums){
        sizeof(parity_sums), job, {push->width, push->height}, push->samples, push->precision, 0, -1};
}

static parity_status status_of(const char *job)
{
    parity_status status = {.size = sizeof status};
    ok(parity_get_status(client, job, &status));
    return status;
}

/* Against an accumulator that was given the pushes directly. A scale of 0 demands equality. */
static void assert_job_holds(const char *job, const struct push_list *list, double scale)
{
    struct accumulator *direct = accumulate(list, 0, list->count, 1, NULL, NULL);
    size_t row = 3 * (size_t)direct->grid.width, values = list->values;
    double *planes = malloc(4 * values * sizeof *planes);
    ck_assert_ptr_nonnull(planes);
    ok(parity_get_picture(client, job, direct->grid.width, direct->grid.height, planes, planes + values));
    for (uint32_t y = 0; y < direct->grid.height; y++)
        plane_estimate_row(direct->planes, y, planes + 2 * values + y * row, planes + 3 * values + y * row);
    for (size_t i = 0; i < 2 * values; i++)
        assert_close(planes[i], planes[2 * values + i], scale);
    ck_assert_uint_eq(status_of(job).samples, direct->weights.total);
    free(planes);
    accumulator_destroy(direct);
}

START_TEST(every_transport_gives_the_same_bits)
{
    struct push_list list = random_pushes(&(struct rng){_i}, 120, _i);
    static const char *const jobs[] = {"shared", "inline", "synchronous", "borrowed"};
    for (int way = 0; way < (list.pushes->kind == PARITY_SUMS ? 3 : 4); way++) {
        parity_client *pusher =
            connect_with((parity_options){.inline_only = way == 1, .synchronous = way == 2});
        for (const struct push *push = list.pushes; push < list.pushes + list.count; push++) {
            parity_batch batch = batch_of(jobs[way], push);
            parity_sums sums = sums_of(jobs[way], push);
            float *pixels = (float *)push->values;
            if (way == 3) {
                ok(parity_borrow_frame(pusher, push->width, push->height, &pixels));
                memcpy(pixels, push->values, list.values * sizeof *pixels);
            }
            ok(push->kind == PARITY_SUMS ? parity_push_sums(pusher, &sums, push->values, push->squares)
                                         : parity_push_batch(pusher, &batch, pixels));
        }
        parity_counters counters = PARITY_COUNTERS_INIT;
        ok(parity_get_counters(pusher, &counters));
        ck_assert_uint_eq(counters.shared, way == 1 ? 0 : list.count);
        ok(parity_close(pusher));
        assert_job_holds(jobs[way], &list, 0);
    }
    push_list_finish(&list);
}
END_TEST

/* A rectangle of the push as bottom-up RGBA with padded rows. Alpha and padding are NaN. */
static float *awkward_copy(const struct push *push, parity_rect rect, parity_layout *layout)
{
    size_t stride = 4 * (size_t)rect.width + 3;
    float *copy = malloc(stride * rect.height * sizeof *copy);
    ck_assert_ptr_nonnull(copy);
    for (size_t i = 0; i < stride * rect.height; i++) {
        size_t y = rect.y + rect.height - 1 - i / stride, x = i % stride / 4, channel = i % stride % 4;
        copy[i] = x < rect.width && channel < 3
                      ? ((const float *)push->values)[3 * (y * push->width + rect.x + x) + channel]
                      : NAN;
    }
    *layout = (parity_layout){rect.width, rect.height, 4, 1, stride * sizeof *copy};
    return copy;
}

START_TEST(stride_alpha_and_bottom_up_rows_equal_plain_frames)
{
    struct push_list list = random_pushes(&(struct rng){10 + _i}, _i % 2 ? 120 : 30, 0);
    for (const struct push *push = list.pushes; push < list.pushes + list.count; push++) {
        parity_batch batch = batch_of("job", push);
        float *pixels = awkward_copy(push, (parity_rect){0, 0, push->width, push->height}, &batch.layout);
        ok(parity_push_batch(client, &batch, pixels));
        free(pixels);
    }
    assert_job_holds("job", &list, 0);
    push_list_finish(&list);
}
END_TEST

struct tile_queue {
    parity_tiles *tiles;
    struct tile_item {
        uint64_t number;
        uint32_t x, y;
        parity_layout layout;
        float *pixels;
    } items[MOST_PUSHES * 15 * 15];
    size_t count;
    atomic_size_t next, failures;
};

static void *put_tiles(void *context)
{
    struct tile_queue *queue = context;
    for (size_t i; (i = atomic_fetch_add(&queue->next, 1)) < queue->count;) {
        const struct tile_item *item = &queue->items[i];
        queue->failures += parity_tiles_put(queue->tiles, item->number, item->x, item->y, &item->layout,
                                            item->pixels) != PARITY_OK;
        free(item->pixels);
    }
    return NULL;
}

START_TEST(tiles_from_many_threads_in_any_order_equal_whole_frames)
{
    static struct tile_queue queue;
    struct rng rng = {20 + _i};
    struct push_list list = random_pushes(&rng, 75, 0);
    uint32_t side = rng_between(&rng, 5, 20), width = list.pushes->width, height = list.pushes->height;
    bool from_bottom = _i % 2;
    queue.count = 0;
    atomic_store(&queue.next, 0);
    for (size_t k = 0; k < list.count; k++) {
        list.pushes[k].samples = 4;
        for (uint32_t y = 0; y < height; y += side) {
            for (uint32_t x = 0; x < width; x += side) {
                parity_rect rect = {x, y, MIN(side, width - x), MIN(side, height - y)};
                struct tile_item item = {k, x, from_bottom ? height - y - rect.height : y};
                item.pixels = awkward_copy(&list.pushes[k], rect, &item.layout);
                size_t place = rng_between(&rng, 0, (uint32_t)queue.count); /* shuffles as it goes */
                queue.items[queue.count++] = queue.items[place];
                queue.items[place] = item;
            }
        }
    }
    parity_batch batch = batch_of("job", list.pushes);
    batch.layout.bottom_up = from_bottom;
    ok(parity_tiles_create(client, &batch, &queue.tiles));
    pthread_t threads[TILE_THREADS];
    for (size_t i = 0; i < TILE_THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, put_tiles, &queue), 0);
    for (size_t i = 0; i < TILE_THREADS; i++)
        pthread_join(threads[i], NULL);
    ck_assert_uint_eq(queue.failures, 0);
    ok(parity_tiles_destroy(queue.tiles));
    assert_job_holds("job", &list, 0);
    push_list_finish(&list);
}
END_TEST

START_TEST(tiles_refuse_overlap_overhang_and_gaps)
{
    float pixels[3 * 4] = {0};
    parity_tiles *tiles;
    parity_layout tile = {2, 2};
    parity_batch batch = batch_of("job", &(struct push){.width = 4, .height = 2, .samples = 1});
    ok(parity_tiles_create(client, &batch, &tiles));
    ok(parity_tiles_put(tiles, 0, 0, 0, &tile, pixels));
    ck_assert_int_eq(parity_tiles_put(tiles, 0, 1, 0, &tile, pixels), PARITY_EINVAL);
    ck_assert_int_eq(parity_tiles_put(tiles, 0, 3, 0, &tile, pixels), PARITY_EINVAL);
    ck_assert_int_eq(parity_tiles_put(tiles, 64, 0, 0, &tile, pixels), PARITY_ELIMIT);
    ok(parity_tiles_put(tiles, 0, 2, 0, &tile, pixels));
    ck_assert_int_eq(parity_tiles_put(tiles, 0, 0, 0, &tile, pixels), PARITY_EINVAL);
    ok(parity_tiles_put(tiles, 1, 0, 0, &tile, pixels));
    ck_assert_int_eq(parity_tiles_destroy(tiles), PARITY_EINVAL);
    ck_assert_uint_eq(status_of("job").batches, 1);
}
END_TEST

START_TEST(cumulative_sums_equal_increments)
{
    struct push_list list = random_pushes(&(struct rng){30 + _i}, 60, 2);
    double *sum = calloc(2 * list.values, sizeof *sum), *squares = sum + list.values;
    parity_sums sums = sums_of("job", list.pushes);
    sums.cumulative = 1;
    sums.samples = 0;
    for (const struct push *push = list.pushes; push < list.pushes + list.count; push++) {
        for (size_t i = 0; i < list.values; i++) {
            sum[i] += push_value(push, push->values, i);
            squares[i] += push_value(push, push->squares, i);
        }
        sums.samples += push->samples;
        for (int again = 0; again < 2; again++)
            ok(parity_push_sums(client, &sums, sum, squares));
    }
    sums.samples--;
    ck_assert_int_eq(parity_push_sums(client, &sums, sum, squares), PARITY_EINVAL);
    ck_assert_uint_eq(status_of("job").batches, list.count);
    assert_job_holds("job", &list, 10);
    free(sum);
    push_list_finish(&list);
}
END_TEST

/* A film of single samples has the mean and variance of those samples as 1 spp batches. */
START_TEST(a_film_equals_its_samples)
{
    struct push_list list = random_pushes(&(struct rng){40 + _i}, 30, 0);
    uint32_t width = list.pushes->width;
    parity_film *film;
    ok(parity_film_create(client, "job", width, list.pushes->height, &film));
    for (size_t k = 0; k < list.count; k++) {
        list.pushes[k].samples = 1;
        for (uint32_t pixel = 0; pixel < list.values / 3; pixel++) {
            ok(parity_film_add(film, pixel % width, pixel / width,
                               (const float *)list.pushes[k].values + 3 * (size_t)pixel));
            if (k == 0 && pixel == 0 && list.values > 3)
                ck_assert_int_eq(parity_film_push(film), PARITY_EINVAL);
        }
        if (k % 3 == 1)
            ok(parity_film_push(film));
    }
    ok(parity_film_push(film));
    ck_assert_int_eq(parity_film_add(film, width, 0, list.pushes->values), PARITY_EINVAL);
    parity_film_destroy(film);
    assert_job_holds("job", &list, 100);
    push_list_finish(&list);
}
END_TEST

START_TEST(a_bad_push_is_refused_by_its_own_call_even_when_pipelined)
{
    struct push_list list = random_pushes(&(struct rng){50}, 120, 0);
    for (const struct push *push = list.pushes; push < list.pushes + list.count; push++) {
        parity_batch batch = batch_of("job", push), narrower = batch;
        parity_sums sums = sums_of("job", push);
        float *pixels = (float *)push->values, kept = pixels[list.values - 1];
        ok(parity_push_batch(client, &batch, pixels));
        narrower.layout.width--;
        ck_assert_int_eq(parity_push_batch(client, &narrower, pixels), PARITY_EMISMATCH);
        ck_assert_int_eq(parity_push_sums(client, &sums, pixels, pixels), PARITY_EMISMATCH);
        pixels[list.values - 1] = INFINITY;
        ck_assert_int_eq(parity_push_batch(client, &batch, pixels), PARITY_ENONFINITE);
        pixels[list.values - 1] = kept;
    }
    assert_job_holds("job", &list, 0);
    ck_assert_uint_eq(status_of("job").nonfinite, list.count);
    push_list_finish(&list);
}
END_TEST

START_TEST(warmup_drops_the_first_frames_of_each_job)
{
    parity_client *pusher = connect_with((parity_options){.warmup = 2});
    for (int k = 0; k < 10; k++) {
        parity_batch batch =
            batch_of(k % 2 ? "odd" : "even", &(struct push){.width = 1, .height = 1, .samples = 1});
        ok(parity_push_batch(pusher, &batch, (float[]){(float)k, 0, 0}));
    }
    ok(parity_close(pusher));
    ck_assert_double_eq(status_of("even").mean[0], (4 + 6 + 8) / 3.0);
    ck_assert_double_eq(status_of("odd").mean[0], (5 + 7 + 9) / 3.0);
}
END_TEST

START_TEST(an_attached_question_is_decided_by_a_reply)
{
    struct rng rng = {60};
    float pixels[3 * 16 * 16];
    parity_verdict verdict;
    parity_question question = PARITY_QUESTION_INIT;
    parity_batch batch = batch_of("dim", &(struct push){.width = 16, .height = 16, .samples = 64});
    question.test = "dim";
    ck_assert_int_eq(parity_decision(client, "dim", &verdict), PARITY_EINVAL);
    ok(parity_attach(client, &question));
    for (int k = 1; k <= 6; k++) {
        for (size_t i = 0; i < COUNT_OF(pixels); i++)
            pixels[i] = (float)(0.5 + 0.01 * rng_uniform(&rng));
        ok(parity_push_batch(client, &batch, pixels));
        ok(parity_sync(client));
        ok(parity_decision(client, "dim", &verdict));
        ck_assert_int_eq(verdict, k < 4 ? PARITY_UNDECIDED : PARITY_FAIL);
    }
    question.region = (parity_rect){8, 8, 99, 99};
    ok(parity_attach(client, &question));
    ok(parity_push_batch(client, &batch, pixels));
    ok(parity_sync(client));
    ck_assert_int_eq(parity_decision(client, "dim", &verdict), PARITY_EINVAL);
    ck_assert_uint_eq(status_of("dim").batches, 7);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, every_transport_gives_the_same_bits, 0, 6);
    tcase_add_loop_test(tests, stride_alpha_and_bottom_up_rows_equal_plain_frames, 0, 4);
    tcase_add_loop_test(tests, tiles_from_many_threads_in_any_order_equal_whole_frames, 0, 8);
    tcase_add_test(tests, tiles_refuse_overlap_overhang_and_gaps);
    tcase_add_loop_test(tests, cumulative_sums_equal_increments, 0, 4);
    tcase_add_loop_test(tests, a_film_equals_its_samples, 0, 4);
    tcase_add_test(tests, a_bad_push_is_refused_by_its_own_call_even_when_pipelined);
    tcase_add_test(tests, warmup_drops_the_first_frames_of_each_job);
    tcase_add_test(tests, an_attached_question_is_decided_by_a_reply);
}
