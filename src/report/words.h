/* The sentences of an answer. */
#ifndef PARITY_REPORT_WORDS_H
#define PARITY_REPORT_WORDS_H

#include "stats/query.h"

#define RUNNING_AVERAGES_ADVICE                                                                              \
    "look like running averages, or running totals, which understate the noise several times over; push "    \
    "each pass's own samples, or say that they are running (push --running, running=True)"

/* A fixed buffer, filled a phrase at a time. What does not fit is cut off. */
struct sentence {
    char *text;
    size_t capacity;
};
#define SENTENCE_IN(array) ((struct sentence){array, sizeof(array)})
void say(struct sentence sentence, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct answer_parts {
    const struct query *query;
    const struct findings *findings;
    parity_result *result;
    const struct answer_parts *second; /* the sequential method's, beside the block method's; may be NULL */
};

static inline const struct accumulator *job_on(const struct query *query, enum side side)
{
    return side == SIDE_REF ? query->ref : query->test;
}

static inline const char *name_on(const struct query *query, enum side side)
{
    const parity_question *question = query->question;
    return side == SIDE_TEST ? question->test : question->ref ? question->ref : "the expected picture";
}

static inline const char *selecting_options(const struct query *query)
{
    return query->for_page ? "--region" : "--mask or --region";
}

/* Whether it fails whatever its figures say. */
static inline bool job_is_spoilt(const struct answer_parts *answer)
{
    return answer->findings->conclusion.code == REASON_NONFINITE ||
           answer->findings->conclusion.code == REASON_TORN;
}

/* Needs the result's warnings. */
void write_lines(const struct answer_parts *answer);
/* A verdict's summary, or an error's message. */
void say_reason(struct sentence out, const struct answer_parts *answer);
/* Returns its stable code. */
const char *say_warning(struct sentence out, const struct answer_parts *answer,
                        const struct warning *warning);

#endif
