/* The fixed workloads of instructions.ini. Callgrind counts what runs inside the functions named counted_*.
 *
 *     count_kernels batch|sums|decode|block|sequential
 *     count_kernels toolchain      prints what the counts depend on */
#include <stdio.h>
#include <stdlib.h>

#include "proto/messages.h"
#include "report/answer.h"
#include "stats/ingest.h"

#define COUNTED static __attribute__((noinline))
#define WIDTH 516 /* not a multiple of 8, so that the edges count too */
#define HEIGHT 260
#define VALUES ((size_t)3 * WIDTH * HEIGHT)
#define PUSHES 6
#define MESSAGES 1000

static void require(bool holds)
{
    if (!holds)
        abort();
}

COUNTED void counted_push(struct accumulator *job, const struct push *push)
{
    struct push_outcome outcome;
    accumulator_push(job, push, 1, NULL, &outcome);
    require(!outcome.err.code);
}

COUNTED void counted_query(const struct query *query)
{
    struct error err;
    parity_result result;
    require(!query_run(query, &result, &err));
}

COUNTED void counted_decode(const msgpack_sbuffer *message, struct object_pool *pool)
{
    char storage[LIMIT_REQUEST_BYTES];
    struct frame_reader reader = {.map = storage, .capacity = sizeof storage};
    struct error err;
    struct request request;
    msgpack_object map;
    void *into;
    for (size_t at = 0, count; (count = frame_reader_space(&reader, &into)) > 0; at += count) {
        memcpy(into, message->data + at, count);
        require(!frame_reader_advance(&reader, count, &err));
    }
    require(!frame_reader_parse(&reader, pool, &map, &err) && !request_unpack(&map, &request, &err));
}

static struct accumulator *make_job(parity_kind kind, unsigned short seed)
{
    static float values[VALUES], squares[VALUES];
    struct error err;
    struct accumulator *job = NULL;
    unsigned short random[3] = {seed, seed, seed};
    require(!accumulator_create(WIDTH, HEIGHT, kind, NULL, &job, &err));
    for (uint64_t sequence = 1; sequence <= PUSHES; sequence++) {
        for (size_t i = 0; i < VALUES; i++) {
            values[i] = (float)(0.5 + erand48(random));
            squares[i] = values[i] * values[i];
        }
        counted_push(job, &(struct push){"source", sequence, WIDTH, HEIGHT, kind, .samples = 4,
                                         .pair_index = -1, .values = values, .squares = squares});
    }
    return job;
}

static void ask(parity_method method)
{
    parity_question question = PARITY_QUESTION_INIT;
    question.ref = question.test = "job";
    question.method = method;
    struct query query = {&question, make_job(PARITY_BATCHES, 1), make_job(PARITY_BATCHES, 2),
                          malloc(query_workspace_bytes(&question, WIDTH, HEIGHT))};
    require(query.workspace);
    counted_query(&query);
    free(query.workspace);
}

static void decode(void)
{
    struct error err;
    struct request push = {.op = OP_PUSH,
                           .job = "job42",
                           .source = "0123456789abcdef",
                           .sequence = 1000,
                           .samples = 16,
                           .width = 1920,
                           .height = 1080,
                           .pair_index = -1};
    struct record record = request_record(&push);
    msgpack_sbuffer message = {0};
    struct object_pool pool = {0};
    require(!codec_pack_frame(&message, &record, 1, 0, &err));
    for (int i = 0; i < MESSAGES; i++)
        counted_decode(&message, &pool);
    object_pool_finish(&pool);
    msgpack_sbuffer_destroy(&message);
}

int main(int argc, char **argv)
{
    const char *work = argc == 2 ? argv[1] : "";
    if (strcmp(work, "toolchain") == 0)
        printf("%s, %s\n", TOOLCHAIN, kernels_default()->name);
    else if (strcmp(work, "batch") == 0 || strcmp(work, "sums") == 0)
        accumulator_destroy(make_job(work[0] == 's' ? PARITY_SUMS : PARITY_BATCHES, 1));
    else if (strcmp(work, "block") == 0 || strcmp(work, "sequential") == 0)
        ask(work[0] == 's' ? PARITY_SEQUENTIAL : PARITY_BLOCK);
    else if (strcmp(work, "decode") == 0)
        decode();
    else
        return 2;
    return 0;
}
