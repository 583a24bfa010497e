/* Reads the input as a state file, as it is and then with its length and checksums mended, and uses whatever
 * loads as the daemon and parityctl would. */
#include "proto/question.h"
#include "stats/ingest.h"
#include "store/format.h"
#include "tests/fuzz/fuzz.h"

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

static void ask_one_way(const struct accumulator *ref, const struct accumulator *test, uint64_t choice)
{
    parity_question questions[7];
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        questions[i] = (parity_question)PARITY_QUESTION_INIT;
    questions[1].block = 3;
    questions[2].method = questions[3].method = questions[4].method = PARITY_SEQUENTIAL;
    questions[3].paired = questions[4].independent = true;
    questions[4].region = (parity_rect){0, 0, 9, 2};
    const char *last = test->layers->items[test->layers->count - 1].name;
    questions[1].all_layers = questions[3].all_layers = true;
    questions[2].layers = &last;
    questions[2].layer_count = 1;
    questions[2].abs_tolerance = 0.5;
    questions[5] = questions[2];
    /* With an absolute tolerance it leaves the roots out, so it is asked without one too. */
    questions[5].method = questions[6].method = PARITY_REGRESSION;
    ask(ref, test, questions[choice % COUNT_OF(questions)]);
}

static void push_black(struct accumulator *accumulator, int64_t pair_index)
{
    const struct grid *grid = &accumulator->grid;
    float *black =
        calloc((size_t)layers_channels(accumulator->layers) * grid->width * grid->height, sizeof *black);
    struct push push = {.source = "fuzz",
                        .sequence = accumulator->weights.count + 1,
                        .width = grid->width,
                        .height = grid->height,
                        .layers = accumulator->layers,
                        .kind = accumulator->kind,
                        .samples = 2,
                        .seconds = 0.5,
                        .pair_index = pair_index,
                        .verify_resend = pair_index % 2 == 0,
                        .values = black,
                        .squares = black};
    struct push_outcome outcome;
    accumulator_push(accumulator, &push, 1, NULL, &outcome);
    free(black);
}

static struct state_place written(const struct accumulator *accumulator, struct state_place place)
{
    struct error err;
    place.bytes = state_bytes(accumulator, place);
    place.memory = malloc(place.bytes);
    REQUIRE(place.bytes <= accumulator_bytes(accumulator) + sizeof(struct pairs));
    REQUIRE(!state_write(accumulator, place, &err));
    return place;
}

static void check_round_trip(const struct accumulator *accumulator, bool old)
{
    struct error err;
    struct accumulator *again = NULL;
    struct state_place form = {.archive = true, .format_1 = old}, first = written(accumulator, form);
    REQUIRE(!state_read(first, &again, &err) &&
            accumulator_identity(again) == accumulator_identity(accumulator));
    struct state_place second = written(again, form);
    REQUIRE(first.bytes == second.bytes && memcmp(first.memory, second.memory, first.bytes) == 0);
    accumulator_destroy(again);
    free(first.memory);
    free(second.memory);
}

/* Rounding can take a value at the very limit past it, so the file need not load. */
static void try_compact(const struct accumulator *accumulator)
{
    struct error err;
    struct accumulator *again = NULL;
    struct state_place place = written(accumulator, (struct state_place){.compact = true});
    if (state_read(place, &again, &err))
        REQUIRE(strstr(err.message, "impossible values"));
    accumulator_destroy(again);
    free(place.memory);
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
    check_round_trip(loaded, false);
    try_compact(loaded);
    if (format_1_check(loaded, &err) == PARITY_OK)
        check_round_trip(loaded, true);

    REQUIRE(!accumulator_create(loaded->grid.width, loaded->grid.height, loaded->kind, loaded->layers, &other,
                                &err));
    for (int64_t index = 1; index <= 61; index += 20)
        push_black(other, index);
    /* A question costs far more than reading the file, so each input asks one, which its bytes choose. */
    const struct accumulator *refs[] = {NULL, loaded, other};
    uint64_t choice = XXH3_64bits(file.memory, file.bytes), ways = COUNT_OF(refs) + 1, way = choice % ways;
    if (way < COUNT_OF(refs))
        ask_one_way(refs[way], loaded, choice / ways);
    accumulator_merge(other, loaded, &err);
    push_black(loaded, 2);
    if (way == COUNT_OF(refs))
        ask_one_way(loaded, other, choice / ways);
    accumulator_destroy(other);
    accumulator_destroy(loaded);
}

static void mend_checksum(char *file, uint64_t at)
{
    XXH64_hash_t checksum = XXH3_64bits(file, at);
    memcpy(file + at, &checksum, sizeof checksum);
}

/* Mends the checksums before the sections, and returns the length that the file claims. */
static size_t mend_start(char *file)
{
    struct {
        struct stored_preamble preamble;
        uint64_t entries;
    } start;
    struct error err;
    struct state_stream stream;
    struct contents contents = {0};
    memcpy(&start, file, sizeof start);
    const struct format *format = start.preamble.version == 1 ? &format_1 : &format_2;
    mend_checksum(file, offsetof(struct stored_preamble, checksum));
    if (format == &format_2 && start.entries < 100)
        mend_checksum(file, sizeof start + start.entries * sizeof(struct stored_entry));
    state_stream_init(&stream, (struct state_place){.memory = file, .bytes = LARGEST_FILE}, &err);
    state_stream_skip_to(&stream, sizeof start.preamble);
    format->read_contents(&stream, &contents);
    state_stream_finish(&stream);
    return MIN(contents.end + sizeof(XXH64_hash_t), LARGEST_FILE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    use((struct state_place){.memory = (void *)data, .bytes = size});
    char *file = calloc(1, LARGEST_FILE);
    memcpy(file, data, MIN(size, LARGEST_FILE));
    size_t bytes = mend_start(file);
    mend_checksum(file, bytes - sizeof(XXH64_hash_t));
    use((struct state_place){.memory = file, .bytes = bytes});
    free(file);
    return 0;
}
