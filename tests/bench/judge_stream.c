/* Runs many trials side by side, looking after every batch.
 *
 *     judge_stream WIDTH HEIGHT CHANNELS TRIALS compare|furnace MAX_SAMPLE METHOD...
 *
 * Each batch on stdin is its spp as a uint64, then TRIALS float32 pictures of the reference (unless it is a
 * furnace), then as many of the test. They have 1 or 3 channels. For each batch it prints a line with a
 * letter for each trial and method: p, f or u. A method is one of parityctl's, or "paired". */
#include <stdio.h>
#include <stdlib.h>

#include "proto/question.h"
#include "report/answer.h"
#include "stats/ingest.h"

#define MOST_TRIALS 64
#define FIRST_METHOD 7

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static void push_next(struct accumulator *accumulator, size_t channels, uint64_t spp, float *rgb)
{
    const struct grid *grid = &accumulator->grid;
    size_t pixels = (size_t)grid->width * grid->height;
    if (fread(rgb, channels * sizeof *rgb, pixels, stdin) != pixels)
        abort();
    for (size_t i = pixels; channels == 1 && i-- > 0;)
        rgb[3 * i] = rgb[3 * i + 1] = rgb[3 * i + 2] = rgb[i];
    uint64_t index = accumulator->weights.count;
    struct push push = {"trial",      index + 1,      grid->width,
                        grid->height, .samples = spp, .pair_index = (int64_t)index,
                        .values = rgb};
    struct push_outcome outcome;
    accumulator_push(accumulator, &push, 1, NULL, &outcome);
    if (outcome.err.code)
        abort();
}

static char verdict_letter(const struct query *query)
{
    struct error err;
    parity_result result;
    if (question_check(query->question, &err) || query_run(query, &result, &err))
        return 'u';
    return result.verdict == PARITY_PASS ? 'p' : result.verdict == PARITY_FAIL ? 'f' : 'u';
}

static parity_question question_of(const char *method, bool furnace, double max_sample)
{
    parity_question question = PARITY_QUESTION_INIT;
    question.ref = furnace ? NULL : "ref";
    question.test = "test";
    question.paired = strcmp(method, "paired") == 0;
    while (strcmp(question.paired ? "sequential" : method, method_names[question.method]) != 0)
        question.method++;
    question.max_sample = question.method == PARITY_BLOCK ? 0 : max_sample;
    return question;
}

int main(int argc, char **argv)
{
    size_t trials = argc > FIRST_METHOD ? strtoul(argv[4], NULL, 10) : 0;
    if (trials == 0 || trials > MOST_TRIALS)
        return 2;
    uint32_t width = (uint32_t)strtoul(argv[1], NULL, 10), height = (uint32_t)strtoul(argv[2], NULL, 10);
    size_t channels = strtoul(argv[3], NULL, 10);
    bool furnace = strcmp(argv[5], "furnace") == 0;
    double max_sample = strtod(argv[6], NULL);

    struct error err;
    static struct accumulator *jobs[2][MOST_TRIALS];
    for (size_t i = furnace ? trials : 0; i < 2 * trials; i++)
        if (accumulator_create(width, height, PARITY_BATCHES, NULL, &jobs[i / trials][i % trials], &err))
            return 2;
    size_t bytes = 1;
    for (int word = FIRST_METHOD; word < argc; word++) {
        parity_question question = question_of(argv[word], furnace, max_sample);
        bytes = MAX(bytes, query_workspace_bytes(&question, width, height));
    }
    float *rgb = checked(malloc(3 * sizeof(float) * width * height));
    void *workspace = checked(malloc(bytes));
    for (uint64_t spp; fread(&spp, sizeof spp, 1, stdin) == 1;) {
        for (size_t i = furnace ? trials : 0; i < 2 * trials; i++)
            push_next(jobs[i / trials][i % trials], channels, spp, rgb);
        for (size_t i = 0; i < trials; i++) {
            for (int word = FIRST_METHOD; word < argc; word++) {
                parity_question question = question_of(argv[word], furnace, max_sample);
                putchar(verdict_letter(&(struct query){&question, jobs[0][i], jobs[1][i], workspace}));
            }
        }
        putchar('\n');
    }
    free(rgb);
    free(workspace);
    return 0;
}
