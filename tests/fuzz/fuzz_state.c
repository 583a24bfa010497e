/* Reads the input as a state file, as it is and then with its length and checksums mended, and uses whatever
 * loads as the daemon and parityctl would. */
#include "proto/question.h"
#include "stats/ingest.h"
#include "store/state_format.h"
#include "tests/fuzz/fuzz.h"

#include "base/names.h"
#include "report/answer.h"

#define LARGEST_FILE ((size_t)256 << 10)

static void ask(const struct accumulator *ref, const struct accumulator *test, parity_question question)
{
    struct error err;
    parity_result result;
    question.ref = ref ? "ref" : NULL;
    question.test = "test";
    if (question_check(&question, &err))
        return;
    void *workspace = malloc(query_workspace_bytes(&question, test->grid.width, test->grid.height));
    if (query_run(&(struct query){&question, ref, test, workspace}, &result, &err) == PARITY_OK)
        REQUIRE(result.verdict != PARITY_PASS || !(test->incidents.nonfinite || test->incidents.torn));
    free(workspace);
}

static void ask_every_way(const struct accumulator *ref, const struct accumulator *test)
{
    parity_question questions[] = {PARITY_QUESTION_INIT, PARITY_QUESTION_INIT, PARITY_QUESTION_INIT,
                                   PARITY_QUESTION_INIT, PARITY_QUESTION_INIT};
    questions[1].block = 3;
    questions[2].method = questions[3].method = questions[4].method = PARITY_SEQUENTIAL;
    questions[3].paired = questions[4].independent = true;
    questions[4].region = (parity_rect){0, 0, 9, 2};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        ask(ref, test, questions[i]);
}

static void push_black(struct accumulator *accumulator, int64_t pair_index)
{
    const struct grid *grid = &accumulator->grid;
    float *black = calloc(3 * (size_t)grid->width * grid->height, sizeof *black);
    struct push push = {.source = "fuzz",
                        .sequence = accumulator->weights.count + 1,
                        .width = grid->width,
                        .height = grid->height,
                        .kind = accumulator->kind,
                        .samples = 2,
                        .pair_index = pair_index,
                        .verify_resend = pair_index % 2 == 0,
                        .values = black,
                        .squares = black};
    struct push_outcome outcome;
    accumulator_push(accumulator, &push, 1, NULL, &outcome);
    free(black);
}

static void check_round_trip(const struct accumulator *accumulator, uint64_t bytes)
{
    struct error err;
    struct accumulator *again = NULL;
    struct state_place copy = {.memory = malloc(bytes), .bytes = bytes, .archive = true};
    REQUIRE(state_bytes(accumulator) + accumulator->ledger.archive.count * sizeof(uint64_t) == bytes);
    REQUIRE(!state_write(accumulator, copy, &err) && !state_read(copy, &again, &err));
    accumulator_destroy(again);
    free(copy.memory);
}

static void use(struct state_place file)
{
    struct error err;
    struct state_outline outline;
    struct accumulator *loaded = NULL, *other = NULL;
    parity_status status;
    bool peeked = !state_peek(file, &outline, &err),
         scanned = !state_scan(file, &status, &(uint64_t){0}, &err);
    if (state_read(file, &loaded, &err))
        return;
    REQUIRE(peeked && scanned && accumulator_bytes(loaded) <= outline.memory);
    check_round_trip(loaded, file.bytes);

    REQUIRE(!accumulator_create(loaded->grid.width, loaded->grid.height, loaded->kind, NULL, &other, &err));
    push_black(other, 1);
    push_black(other, 41);
    ask_every_way(NULL, loaded);
    ask_every_way(loaded, loaded);
    ask_every_way(other, loaded);
    accumulator_merge(other, loaded, &err);
    push_black(loaded, 2);
    ask_every_way(loaded, other);
    accumulator_destroy(other);
    accumulator_destroy(loaded);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err;
    struct {
        struct state_preamble preamble;
        struct state_header header;
    } start;
    if (size > 0)
        use((struct state_place){.memory = (void *)data, .bytes = size});
    if (size < sizeof start)
        return 0;
    memcpy(&start, data, sizeof start);
    bool has_size = check_picture_size(start.header.width, start.header.height, &err) == PARITY_OK;
    size_t bytes = has_size ? MIN(state_bytes_for(&start.header), LARGEST_FILE) : size;
    char *file = calloc(1, bytes);
    memcpy(file, data, MIN(size, bytes));
    start.preamble.checksum = XXH3_64bits(data, offsetof(struct state_preamble, checksum));
    memcpy(file, &start.preamble, sizeof start.preamble);
    XXH64_hash_t checksum = XXH3_64bits(file, bytes - sizeof checksum);
    memcpy(file + bytes - sizeof checksum, &checksum, sizeof checksum);
    use((struct state_place){.memory = file, .bytes = bytes});
    free(file);
    return 0;
}
