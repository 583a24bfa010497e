#include "stats/query.h"

#include <inttypes.h>
#include <math.h>

#include "stats/block.h"
#include "stats/diagnosis.h"
#include "stats/result.h"
#include "stats/sequential.h"

double question_tolerance(const parity_question *question)
{
    return question->tolerance > 0 ? question->tolerance
           : question->ref         ? COMPARE_TOLERANCE
                                   : FURNACE_TOLERANCE;
}

struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height)
{
    return level_of_side(width, height,
                         question->method == PARITY_BLOCK ? MIN(question->block, LIMIT_SIDE) : BLOCK_SIDE);
}

size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height)
{
    if (question->method == PARITY_SEQUENTIAL)
        return sequential_workspace_bytes(width, height);
    return block_workspace_bytes(query_blocks(question, width, height), width);
}

/* A job that lost pushes to NaN is biased by their absence, so no numbers can clear it. */
static bool fail_if_spoilt(const char *name, const struct accumulator *side, const parity_question *question,
                           parity_result *result)
{
    if (!side)
        return false;
    const struct incidents *incidents = &side->incidents;
    if (incidents->nonfinite)
        result_warn(result, "nonfinite", "%s had %" PRIu64 " non-finite push%s refused (%s); %s", name,
                    incidents->nonfinite, incidents->nonfinite == 1 ? "" : "es", side->first_nonfinite,
                    question->allow_nonfinite ? "leaving them out can bias it"
                                              : "--allow-nonfinite judges the rest");
    if (incidents->nonfinite && !question->allow_nonfinite)
        result_conclude(result, PARITY_FAIL, "%s produced non-finite values: %s", name,
                        side->first_nonfinite);
    else if (incidents->torn)
        result_conclude(result, PARITY_FAIL,
                        "%s cannot be trusted: a client wrote to a shared buffer while it was being read",
                        name);
    else
        return false;
    return true;
}

static void warn_of_unused_options(const parity_question *question, parity_result *result)
{
    const parity_question defaults = PARITY_QUESTION_INIT;
    bool tunes_blocks = question->block != defaults.block || question->z != defaults.z ||
                        question->max_fail != defaults.max_fail || question->floor != defaults.floor;
    if (question->method == PARITY_SEQUENTIAL && tunes_blocks)
        result_warn(result, "unused_option",
                    "block, z, max-fail and floor have no effect on the sequential method");
    if (question->method == PARITY_BLOCK && question->tolerance > 0)
        result_warn(result, "unused_option",
                    "the tolerance has no effect on the block method's verdict; add --method sequential");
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

int query_run(const struct query *query, parity_result *result, struct error *err)
{
    const parity_question *question = query->question;
    const struct grid *grid = &query->test->grid;
    struct selection selection;
    if (check_sides(query, err) || selection_init(&selection, question, grid, err))
        return err->code;

    result_init(result, question, query->ref, query->test);
    struct level blocks = query_blocks(question, grid->width, grid->height);
    for (size_t i = 0; query->z_map && i < 3 * (size_t)blocks.columns * blocks.rows; i++)
        query->z_map[i] = NAN;
    int code =
        (question->method == PARITY_BLOCK ? block_judge : sequential_judge)(query, &selection, result, err);
    if (code != PARITY_OK && code != PARITY_ETOOFEW)
        return code;

    bool spoilt = fail_if_spoilt(question->ref, query->ref, question, result);
    spoilt |= fail_if_spoilt(question->test, query->test, question, result);
    warn_of_inputs(query, result);
    warn_of_unused_options(question, result);
    return spoilt ? PARITY_OK : code;
}
