#include "stats/query.h"

#include <math.h>

#include "stats/block.h"
#include "stats/inputs.h"
#include "stats/result.h"
#include "stats/sequential.h"

struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height)
{
    return question->method == PARITY_BLOCK ? block_level(question, width, height)
                                            : level_of_side(width, height, BLOCK_SIDE);
}

size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height)
{
    if (question->method == PARITY_SEQUENTIAL)
        return sequential_workspace_bytes(width, height);
    return block_workspace_bytes(query_blocks(question, width, height), width);
}

static int check_sides(const struct query *query, struct error *err)
{
    const parity_question *question = query->question;
    const struct grid *grid = &query->test->grid;
    if (query->ref &&
        (check_same_size(question->ref, &query->ref->grid, question->test, grid->width, grid->height, err) ||
         check_same_colour(question->ref, &query->ref->colour, question->test, &query->test->colour, err)))
        return err->code;
    return PARITY_OK;
}

int query_judge(const struct query *query, parity_result *result, struct findings *findings,
                struct error *err)
{
    const parity_question *question = query->question;
    const struct grid *grid = &query->test->grid;
    struct selection selection;
    *findings = (struct findings){0};
    if (check_sides(query, err) || selection_init(&selection, question, grid, err))
        return err->code;

    struct hearing hearing = {question,
                              &selection,
                              query->ref ? query->ref->planes : NULL,
                              query->test->planes,
                              query->workspace,
                              query->z_map,
                              result,
                              findings};
    result_init(result, question, query->ref, query->test);
    struct level blocks = query_blocks(question, grid->width, grid->height);
    for (size_t i = 0; query->z_map && i < 3 * (size_t)blocks.columns * blocks.rows; i++)
        query->z_map[i] = NAN;
    int code = (question->method == PARITY_BLOCK ? block_judge : sequential_judge)(&hearing, err);
    if (code != PARITY_OK && code != PARITY_ETOOFEW)
        return code;

    bool spoilt = fail_if_spoilt(&hearing);
    warn_of_inputs(&hearing);
    return spoilt ? PARITY_OK : code;
}
