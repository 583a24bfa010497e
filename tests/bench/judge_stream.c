/* Runs many trials of both methods side by side, looking after every batch.
 *
 *     judge_stream SIDE TRIALS compare|furnace MAX_SAMPLE
 *
 * Each batch on stdin is its spp as a uint64, then TRIALS grey float32 pictures of the reference (unless it
 * is a furnace), then as many of the test. For each batch it prints a line with three letters a trial: the
 * verdicts of the block, sequential and paired methods, as p, f or u. */
#include <stdio.h>
#include <stdlib.h>

#include "proto/question.h"
#include "report/answer.h"
#include "stats/ingest.h"

#define MOST_TRIALS 64

static void *checked(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static void push_grey(struct accumulator *accumulator, uint64_t spp, float *rgb)
{
    uint32_t side = accumulator->grid.width;
    size_t pixels = (size_t)side * side;
    if (fread(rgb, sizeof *rgb, pixels, stdin) != pixels)
        abort();
    for (size_t i = pixels; i-- > 0;)
        rgb[3 * i] = rgb[3 * i + 1] = rgb[3 * i + 2] = rgb[i];
    uint64_t index = accumulator->weights.count;
    struct push push = {"trial",      index + 1, side, side, .samples = spp, .pair_index = (int64_t)index,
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

int main(int argc, char **argv)
{
    size_t trials = argc == 5 ? strtoul(argv[2], NULL, 10) : 0;
    if (trials == 0 || trials > MOST_TRIALS)
        return 2;
    uint32_t side = (uint32_t)strtoul(argv[1], NULL, 10);
    bool furnace = strcmp(argv[3], "furnace") == 0;
    parity_question questions[3] = {PARITY_QUESTION_INIT};
    questions[0].ref = furnace ? NULL : "ref";
    questions[0].test = "test";
    questions[1] = questions[0];
    questions[1].method = PARITY_SEQUENTIAL;
    questions[1].max_sample = strtod(argv[4], NULL);
    questions[2] = questions[1];
    questions[2].paired = 1;

    struct error err;
    static struct accumulator *jobs[2][MOST_TRIALS];
    for (size_t i = furnace ? trials : 0; i < 2 * trials; i++)
        if (accumulator_create(side, side, PARITY_BATCHES, NULL, &jobs[i / trials][i % trials], &err))
            return 2;
    float *rgb = checked(malloc(3 * sizeof(float) * side * side));
    void *workspace = checked(malloc(query_workspace_bytes(&questions[0], side, side) +
                                     query_workspace_bytes(&questions[1], side, side)));
    for (uint64_t spp; fread(&spp, sizeof spp, 1, stdin) == 1;) {
        for (size_t i = furnace ? trials : 0; i < 2 * trials; i++)
            push_grey(jobs[i / trials][i % trials], spp, rgb);
        for (size_t i = 0; i < 3 * trials; i++)
            putchar(verdict_letter(
                &(struct query){&questions[i % 3], jobs[0][i / 3], jobs[1][i / 3], workspace}));
        putchar('\n');
    }
    free(rgb);
    free(workspace);
    return 0;
}
