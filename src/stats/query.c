#include "stats/query.h"

#include "stats/block.h"
#include "stats/causes.h"
#include "stats/diagnosis.h"
#include "stats/efficiency.h"
#include "stats/frozen.h"
#include "stats/inputs.h"
#include "stats/layer_verdicts.h"
#include "stats/sequential.h"

struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height)
{
    return question->method == PARITY_BLOCK ? block_level(question, width, height)
                                            : level_of_side(width, height, BLOCK_SIDE);
}

size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height)
{
    size_t sequential = sequential_workspace_bytes(question, width, height),
           causes = causes_workspace_bytes(width, height);
    size_t bytes = MAX(sequential, causes);
    if (question->method != PARITY_BLOCK)
        return bytes;
    /* A block question touches the rest only if it fails, or gets the sequential method's verdict too. */
    return MAX(block_workspace_bytes(query_blocks(question, width, height), width), bytes);
}

/* A picture without noise of its own needs a side that has some, and knows from how many samples. */
static bool cannot_assume(const struct accumulator *side, const struct accumulator *other)
{
    parity_noise ours = side ? side->noise.origin : PARITY_NOISE_NONE,
                 theirs = other ? other->noise.origin : PARITY_NOISE_NONE;
    return (ours == PARITY_NOISE_BORROWED || ours == PARITY_NOISE_PER_SAMPLE) &&
           (theirs == ours || theirs == PARITY_NOISE_NONE);
}

static int check_sides(const struct query *query, struct findings *findings, struct error *err)
{
    const char *ref = query->question->ref ? query->question->ref : "the expected picture",
               *test = query->question->test;
    const struct grid *grid = &query->test->grid;
    if (query->ref && (check_same_size(ref, &query->ref->grid, test, grid->width, grid->height, err) ||
                       check_same_colour(ref, &query->ref->colour, test, &query->test->colour, err)))
        return err->code;
    bool test_cannot = cannot_assume(query->test, query->ref);
    if (!test_cannot && !cannot_assume(query->ref, query->test))
        return PARITY_OK;
    findings->conclusion = (struct conclusion){REASON_NO_NOISE_TO_ASSUME, test_cannot ? SIDE_TEST : SIDE_REF};
    return err->code = PARITY_ETOOFEW;
}

/* A plain picture may be any layer, or the wrong one, and nothing in it tells. */
static void warn_of_stand_in(const struct query *query, const struct chosen_layer *chosen,
                             struct findings *findings)
{
    if (!query->question->ref)
        return;
    const char *ref = query->ref->layers->items[chosen->ref].name,
               *test = query->test->layers->items[chosen->test].name;
    if (layers_look_up(query->ref->layers, test) != chosen->ref &&
        !(layer_is_picture(ref) && layer_is_picture(test)))
        findings_warn(findings, (struct warning){CAVEAT_STANDS_IN, .figures = {chosen->ref, chosen->test}});
}

/* Renderers that draw nothing agree. A layer that need not pass, such as an unlit scene's emission, may be
 * empty, and so may a furnace that was told to expect 0. */
static void warn_of_black(const struct query *query, const struct choice *choice,
                          const struct hearing *hearing)
{
    const struct selection *selection = hearing->selection;
    bool in_cut_blocks = !findings_have(hearing->findings, CAVEAT_EDGE_BLOCKS);
    for (const struct chosen_layer *chosen = choice->items; chosen < choice->items + choice->count; chosen++)
        if (chosen->required && layer_is_black(query->test, chosen->test, selection, in_cut_blocks) &&
            layer_is_black(query->ref, chosen->ref, selection, in_cut_blocks))
            name_run_add(&hearing->findings->black, chosen_name(query, chosen).name);
    if (hearing->findings->black.count)
        warn(hearing, (struct warning){CAVEAT_BLACK, .figures = {!selection->everything}});
}

/* Frozen pixels are a reason for a fail, and would flatter the efficiency that a pass gives. */
static void weigh_noise(const struct query *query, const struct hearing *hearing,
                        const struct chosen_layer *first)
{
    parity_verdict verdict = hearing->result->verdict;
    if (verdict == PARITY_FAIL ||
        (verdict == PARITY_PASS && query->ref->effort.timed && query->test->effort.timed))
        warn_of_frozen_pixels(hearing);
    efficiency_measure(hearing, first);
}

int query_judge(const struct query *query, parity_result *result, struct findings *findings,
                struct error *err)
{
    struct selection selection;
    struct choice choice;
    *findings = (struct findings){0};
    if (check_sides(query, findings, err) ||
        selection_init(&selection, query->question, &query->test->grid, err) ||
        choose_layers(query, &choice, findings, err))
        return err->code;

    uint32_t channels = 0;
    for (uint32_t i = 0; i < choice.count; i++)
        channels += chosen_name(query, &choice.items[i]).channels;
    struct hearing hearing = {.question = query->question,
                              .selection = &selection,
                              .channels = MAX(channels, PLANE_CHANNELS),
                              .workspace = query->workspace,
                              .z_map = query->z_map,
                              .result = result,
                              .findings = findings};
    int code = hear_layers(query, &choice, &hearing, err);
    if (code != PARITY_OK && code != PARITY_ETOOFEW)
        return code;

    bool spoilt = fail_if_spoilt(&hearing);
    if (!spoilt && !query->verdict_only && result->verdict == PARITY_FAIL &&
        result->change != PARITY_CHANGE_NOISE)
        causes_find(&hearing);
    if (query->ref && !spoilt && code == PARITY_OK)
        warn_of_black(query, &choice, &hearing);
    warn_of_inputs(&hearing);
    warn_of_stand_in(query, choice.items, findings);
    if (findings->no_means.count)
        warn(&hearing, (struct warning){CAVEAT_NO_MEANS});
    if (findings->unjudged.count)
        warn(&hearing, (struct warning){CAVEAT_UNJUDGED_LAYERS});
    if (query->question->ref && !spoilt && code == PARITY_OK)
        weigh_noise(query, &hearing, choice.items);
    return spoilt ? PARITY_OK : code;
}

struct judged_planes query_planes(const struct query *query, const parity_result *result)
{
    struct choice choice = {0};
    struct findings findings = {0};
    struct error ignored;
    choose_layers(query, &choice, &findings, &ignored);
    return leading_planes(query, &choice, result);
}
