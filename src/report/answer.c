#include "report/answer.h"

#include "report/words.h"

static void add_warning(const struct answer_parts *answer, const struct warning *warning)
{
    parity_result *result = answer->result;
    uint32_t place = result->warning_count++;
    copy_text(result->warning_codes[place], sizeof result->warning_codes[place],
              say_warning(SENTENCE_IN(result->warnings[place]), answer, warning));
}

static void warn_of_unused_options(const parity_question *question, struct findings *findings)
{
    const parity_question defaults = PARITY_QUESTION_INIT;
    bool tunes_blocks = question->block != defaults.block || question->z != defaults.z ||
                        question->max_fail != defaults.max_fail || question->floor != defaults.floor;
    if (question->method == PARITY_SEQUENTIAL ? tunes_blocks : question->tolerance > 0)
        findings_warn(findings, (struct warning){CAVEAT_UNUSED_OPTION});
}

int query_run(const struct query *query, parity_result *result, struct error *err)
{
    struct findings findings;
    struct answer_parts answer = {query, &findings, result};
    int code = query_judge(query, result, &findings, err);
    if (code && findings.conclusion.code != REASON_NONE) {
        err->message[0] = '\0';
        say_reason(SENTENCE_IN(err->message), &answer);
    }
    if (code)
        return code;

    bool running = false;
    warn_of_unused_options(query->question, &findings);
    for (uint32_t i = 0; i < findings.warning_count; i++) {
        add_warning(&answer, &findings.warnings[i]);
        running |= findings.warnings[i].code == CAVEAT_RUNNING_AVERAGES;
    }
    say_reason(SENTENCE_IN(result->summary), &answer);
    /* For those who read nothing else. */
    if (running)
        say(SENTENCE_IN(result->summary),
            "; but the pushes look like running averages, so do not trust this");
    return PARITY_OK;
}
