#include "stats/query.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "stats/block.h"
#include "stats/diagnosis.h"
#include "stats/result.h"
#include "stats/sequential.h"

static int check_range(const char *name, double value, double least, double most, struct error *err)
{
    if (value >= least && value <= most)
        return PARITY_OK;
    /* A limit that only the option's type sets is no news to one who has not reached it. */
    if (most >= UINT32_MAX && value < least)
        return error_set(err, PARITY_EINVAL, "%s is %s, and must be at least %s", name,
                         number(value, 12).text, number(least, 3).text);
    return error_set(err, PARITY_EINVAL, "%s is %s, and must be from %s to %s", name, number(value, 12).text,
                     number(least, 3).text, number(most, 3).text);
}

static const char *sequential_option_in(const parity_question *question)
{
    const parity_question defaults = PARITY_QUESTION_INIT;
    return question->paired                      ? "paired"
           : question->independent               ? "independent"
           : question->max_sample != 0           ? "max-sample"
           : question->alpha != defaults.alpha   ? "alpha"
           : question->finest != defaults.finest ? "finest"
                                                 : NULL;
}

int question_check(const parity_question *question, struct error *err)
{
    if (check_range("the method", question->method, PARITY_BLOCK, PARITY_SEQUENTIAL, err) ||
        check_range("block", question->block, 1, UINT32_MAX, err) ||
        check_range("z", question->z, 1e-6, 1e6, err) ||
        check_range("max-fail", question->max_fail, 0, 1, err) ||
        check_range("floor", question->floor, 0, 1e6, err) ||
        check_range("tolerance", question->tolerance, 0, 1, err) ||
        check_range("alpha", question->alpha, 1e-12, 0.5, err) ||
        check_range("max-sample", question->max_sample, 0, FLT_MAX, err) ||
        check_range("finest", question->finest, BLOCK_SIDE, UINT32_MAX, err))
        return err->code;
    for (size_t c = 0; c < 3; c++)
        if (check_range("expected", question->expected[c], -FLT_MAX, FLT_MAX, err))
            return err->code;
    const char *option = sequential_option_in(question);
    if (option && question->method == PARITY_BLOCK)
        return error_set(err, PARITY_EINVAL,
                         "%s is an option of the sequential method; add --method sequential", option);
    if (question->paired && !question->ref)
        return error_set(err, PARITY_EINVAL, "paired needs two renderers, and a furnace test has one");
    if (question->paired && question->independent)
        return error_set(err, PARITY_EINVAL,
                         "paired tests whole batches, so it cannot also use independent pixels");
    return PARITY_OK;
}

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
