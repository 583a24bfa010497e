#include "base/util.h"
#include "proto/messages.h"
#include "tests/unit/harness.h"

#define MESSAGES 8

static void random_text(struct rng *rng, char *text, size_t capacity)
{
    for (size_t length = rng_between(rng, 0, (uint32_t)capacity - 1); length-- > 0;)
        text[length] = (char)rng_between(rng, 'a', 'z');
}

/* Of any magnitude, so that each of msgpack's integer forms comes up. */
static uint64_t random_count(struct rng *rng)
{
    uint32_t shift = rng_between(rng, 0, 63);
    return rng_next(rng) >> shift;
}

static void random_push(struct rng *rng, struct request *push)
{
    request_init(push, OP_PUSH);
    random_text(rng, push->job, sizeof push->job);
    random_text(rng, push->source, sizeof push->source);
    push->sequence = random_count(rng);
    push->samples = random_count(rng);
    push->width = (uint32_t)random_count(rng);
    push->kind = rng_between(rng, PARITY_BATCHES, PARITY_SUMS);
    push->pair_index = -(int64_t)(random_count(rng) / 2);
    push->has_question = rng_between(rng, 0, 1);
    if (push->has_question) {
        random_text(rng, push->question.ref, sizeof push->question.ref);
        push->question.options.expected[2] = rng_uniform(rng);
    }
}

static void assert_same_push(const struct request *got, const struct request *sent)
{
    ck_assert_str_eq(got->job, sent->job);
    ck_assert_str_eq(got->source, sent->source);
    ck_assert_str_eq(got->question.ref, sent->question.ref);
    ck_assert(got->op == OP_PUSH && got->sequence == sent->sequence && got->samples == sent->samples);
    ck_assert(got->width == sent->width && got->kind == sent->kind && got->pair_index == sent->pair_index);
    ck_assert(got->has_question == sent->has_question);
    ck_assert(got->question.options.expected[2] == sent->question.options.expected[2]);
}

/* Feeds the reader one message from `bytes`, in reads of up to `largest_read`. */
static int read_request(struct frame_reader *reader, const char **bytes, struct rng *rng,
                        uint32_t largest_read, struct request *request)
{
    struct error err;
    void *into;
    for (size_t wanted; (wanted = frame_reader_space(reader, &into)) > 0;) {
        size_t count = rng_between(rng, 1, (uint32_t)MIN(wanted, largest_read));
        memcpy(into, *bytes, count);
        *bytes += count;
        if (frame_reader_advance(reader, count, &err))
            return err.code;
    }
    msgpack_object map;
    struct object_pool pool = {0};
    bool failed = frame_reader_parse(reader, &pool, &map, &err) || request_unpack(&map, request, &err);
    object_pool_finish(&pool);
    return failed ? err.code : PARITY_OK;
}

START_TEST(messages_survive_any_split_across_reads)
{
    static const char payload[] = FRAME_MAGIC FRAME_MAGIC FRAME_MAGIC;
    struct rng rng = {(uint64_t)_i};
    struct error err;
    struct request sent[MESSAGES], got = {0};
    size_t payload_bytes[MESSAGES];
    msgpack_sbuffer frame = {0};
    char stream[MESSAGES * LIMIT_REQUEST_BYTES], *end = stream;
    for (size_t i = 0; i < MESSAGES; i++) {
        random_push(&rng, &sent[i]);
        payload_bytes[i] = rng_between(&rng, 0, sizeof payload);
        struct record record = request_record(&sent[i]);
        ck_assert_int_eq(codec_pack_frame(&frame, &record, 1, payload_bytes[i], &err), PARITY_OK);
        end = mempcpy(end, frame.data, frame.size);
        end = mempcpy(end, payload, payload_bytes[i]);
    }

    char map[LIMIT_REQUEST_BYTES];
    struct frame_reader reader = {.map = map, .capacity = sizeof map};
    for (uint32_t largest_read = 1; largest_read <= sizeof map; largest_read *= 2) {
        const char *at = stream;
        for (size_t i = 0; i < MESSAGES; i++) {
            ck_assert_int_eq(read_request(&reader, &at, &rng, largest_read, &got), PARITY_OK);
            assert_same_push(&got, &sent[i]);
            ck_assert_uint_eq(reader.prefix.payload_bytes, payload_bytes[i]);
            at += payload_bytes[i];
        }
        ck_assert_ptr_eq(at, end);
    }
    msgpack_sbuffer_destroy(&frame);
}
END_TEST

START_TEST(a_map_cut_at_any_byte_is_refused)
{
    struct rng rng = {(uint64_t)_i};
    struct error err;
    struct request request;
    msgpack_sbuffer frame = {0};
    random_push(&rng, &request);
    struct record record = request_record(&request);
    ck_assert_int_eq(codec_pack_frame(&frame, &record, 1, 0, &err), PARITY_OK);
    for (uint32_t kept = 0; kept < frame.size - sizeof(struct frame_prefix); kept++) {
        char map[LIMIT_REQUEST_BYTES];
        struct frame_reader reader = {.map = map, .capacity = sizeof map};
        const char *at = frame.data;
        memcpy(frame.data + offsetof(struct frame_prefix, map_bytes), &kept, sizeof kept);
        ck_assert_int_eq(read_request(&reader, &at, &rng, sizeof map, &request), PARITY_EPROTOCOL);
    }
    msgpack_sbuffer_destroy(&frame);
}
END_TEST

START_TEST(a_regions_overall_is_unknown_if_the_daemon_sent_none)
{
    /* {"regions": [{"x": 8}, {"overall": 2}]} */
    static const char reply[] = "\x81\xa7regions\x92\x81\xa1x\x08\x81\xa7overall\x02";
    struct error err;
    parity_result result = {0};
    struct object_pool pool = {0};
    msgpack_object map;
    ck_assert_int_eq(unpack_map(reply, sizeof reply - 1, &pool, &map, &err), PARITY_OK);
    ck_assert_int_eq(codec_unpack(&map, result_record(&result).fields, &result, &err), PARITY_OK);
    ck_assert_uint_eq(result.regions[0].rect.x, 8);
    ck_assert_double_nan(result.region_overall[0]);
    ck_assert_double_eq(result.region_overall[1], 2);
    object_pool_finish(&pool);
}
END_TEST

START_TEST(a_newer_key_is_named_only_when_it_is_set)
{
    struct request defaults, ask;
    request_init(&defaults, OP_ASK);
    request_init(&ask, OP_ASK);
    ask.has_question = true;
    ask.question.options.tolerance = 0.5;
    ck_assert_ptr_null(codec_newer_key(request_record(&ask), &defaults, 1));
    ask.question.options.abs_tolerance = 0.5;
    ck_assert_str_eq(codec_newer_key(request_record(&ask), &defaults, 1), "abs_tolerance");
    ask.question.options.layers = (const char *const[]){"Normal"};
    ask.question.options.layer_count = 1;
    ck_assert_str_eq(codec_newer_key(request_record(&ask), &defaults, 1), "layers");
    ck_assert_ptr_null(codec_newer_key(request_record(&ask), &defaults, 2));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_newer_key_is_named_only_when_it_is_set);
    tcase_add_test(tests, a_regions_overall_is_unknown_if_the_daemon_sent_none);
    tcase_add_loop_test(tests, messages_survive_any_split_across_reads, 0, 40);
    tcase_add_loop_test(tests, a_map_cut_at_any_byte_is_refused, 0, 5);
}
