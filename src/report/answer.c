#include "report/answer.h"

#include <math.h>

#include "proto/question.h"
#include "report/words.h"

static void add_warning(const struct answer_parts *answer, const struct warning *warning)
{
    parity_result *result = answer->result;
    uint32_t place = result->warning_count++;
    copy_text(result->warning_codes[place], sizeof result->warning_codes[place],
              say_warning(SENTENCE_IN(result->warnings[place]), answer, warning));
}

/* The reason is one plane's, so with several the summary says which, and how the rest stand. */
static bool is_of_one_plane_in_many(const struct answer_parts *answer)
{
    const struct query *query = answer->query;
    return answer->result->layer_count && !isnan(answer->result->difference[0]) && !job_is_spoilt(answer) &&
           (query->test->plane_count > 1 || (query->ref && query->ref->plane_count > 1));
}

static void say_layer(struct sentence out, const parity_layer_result *layer)
{
    if (layer->verdict == PARITY_FAIL && layer->channels > PLANE_CHANNELS)
        say(out, "in %s of %s, ", layer->channel_name, layer->name);
    else if (layer->channels > PLANE_CHANNELS)
        say(out, "in the worst channels of %s, ", layer->name);
    else
        say(out, "in %s, ", layer->name);
}

static void say_other_layers(struct sentence out, const parity_result *result)
{
    struct name_run differing = {0};
    uint32_t others = result->layer_count - 1, unsettled = 0;
    for (const parity_layer_result *layer = result->layers + 1; layer <= result->layers + others; layer++) {
        if (layer->verdict == PARITY_FAIL)
            name_run_add(&differing, layer->name);
        unsettled += layer->verdict == PARITY_UNDECIDED;
    }
    if (differing.count)
        say(out, "; also differing: %s", differing.text);
    if (result->verdict == PARITY_PASS && others > unsettled)
        say(out, "; %u more layer%s", others - unsettled, others - unsettled == 1 ? " passes" : "s pass");
    if (result->verdict == PARITY_PASS && unsettled)
        say(out, "; %u more show%s no difference, but %s too noisy to pass", unsettled,
            unsettled == 1 ? "s" : "", unsettled == 1 ? "is" : "are");
}

static void say_summary(struct sentence out, const struct answer_parts *answer)
{
    bool layered = is_of_one_plane_in_many(answer);
    if (layered)
        say_layer(out, answer->result->layers);
    say_reason(out, answer);
    if (layered)
        say_other_layers(out, answer->result);
    /* For those who read nothing else. */
    if (findings_have(answer->findings, CAVEAT_RUNNING_AVERAGES))
        say(out, "; but the pushes look like running averages, so do not trust this");
    if (answer->result->verdict == PARITY_PASS && findings_have(answer->findings, CAVEAT_BLACK))
        say(out, "; but %s black on both sides",
            answer->findings->black.count < answer->result->layer_count ? "a layer that must pass is"
                                                                        : "all that was judged is");
}

static bool block_method_may_mislead(const struct answer_parts *answer)
{
    static const enum caveat doubts[] = {CAVEAT_CORRELATED,  CAVEAT_FIREFLIES, CAVEAT_CHANCE,     CAVEAT_DARK,
                                         CAVEAT_FEW_SAMPLES, CAVEAT_ALLOWANCE, CAVEAT_NARROW_FAIL};
    bool doubted = false;
    for (size_t i = 0; i < COUNT_OF(doubts); i++)
        doubted |= findings_have(answer->findings, doubts[i]);
    return doubted && answer->result->method == PARITY_BLOCK && !job_is_spoilt(answer);
}

/* The sequential method may refuse what the block method judged, such as a mask that covers no whole block.
 * Then there is no second opinion. */
static void write_lines_with_second_opinion(struct answer_parts answer)
{
    parity_question question = *answer.query->question;
    question.method = PARITY_SEQUENTIAL;
    struct query query = {&question,
                          answer.query->ref,
                          answer.query->test,
                          answer.query->workspace,
                          .verdict_only = answer.result->verdict == PARITY_FAIL,
                          .for_page = answer.query->for_page};
    struct findings findings;
    parity_result result;
    struct answer_parts second = {&query, &findings, &result};
    struct error refusal;
    if (query_judge(&query, &result, &findings, &refusal) == PARITY_OK) {
        answer.second = &second;
        answer.result->has_sequential = true;
        answer.result->sequential_verdict = result.verdict;
        say_summary(SENTENCE_IN(answer.result->sequential_summary), &second);
    }
    write_lines(&answer);
}

int query_run(const struct query *query, parity_result *result, struct error *err)
{
    struct findings findings;
    struct answer_parts answer = {query, &findings, result};
    err->message[0] = '\0';
    int code = query_judge(query, result, &findings, err);
    if (code) {
        say_reason(SENTENCE_IN(err->message), &answer);
        return code;
    }

    if (question_unused_option(query->question, 0))
        findings_warn(&findings, (struct warning){CAVEAT_UNUSED_OPTION});
    for (uint32_t i = 0; i < findings.warning_count; i++)
        add_warning(&answer, &findings.warnings[i]);
    say_summary(SENTENCE_IN(result->summary), &answer);
    if (block_method_may_mislead(&answer))
        write_lines_with_second_opinion(answer);
    else
        write_lines(&answer);
    return PARITY_OK;
}
