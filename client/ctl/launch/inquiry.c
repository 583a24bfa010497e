#include "client/ctl/launch/inquiry.h"

#include "client/ctl/judge.h"

/* An expected picture is judged here, as furnace does it: in a question it would lose its colour space and
 * the precision of its file. */
int inquiry_ask(const struct inquiry *inquiry, struct error *err)
{
    const parity_question *question = inquiry->question;
    const struct sides *sides = inquiry->sides;
    inquiry->result->size = sizeof *inquiry->result;
    if (sides && (!sides->test || (question->ref && !sides->ref)))
        return error_set(err, PARITY_ENOJOB, "a side has no batches yet");
    if (sides)
        return judge_here((struct query){question, sides->ref, sides->test}, NULL, inquiry->result, err);
    if (!inquiry->expected)
        return library_error(parity_ask(inquiry->client, question, inquiry->result), err);
    struct accumulator *test = NULL;
    bool failed = job_fetch(inquiry->client, question->test, &test, err) ||
                  judge_here((struct query){question, inquiry->expected, test}, NULL, inquiry->result, err);
    accumulator_destroy(test);
    return failed ? err->code : PARITY_OK;
}

int inquiry_follow(struct inquiry *inquiry, struct error *err)
{
    /* The sequential method's guarantees hold however often it is asked; the block method's do not. */
    bool may_ask = inquiry->question && inquiry->question->method != PARITY_BLOCK;
    for (enum news news; (news = inquiry->await(inquiry->context)) != NEWS_END;) {
        if (news == NEWS_BATCHES && may_ask) {
            struct error refusal;
            int code = inquiry->code = inquiry_ask(inquiry, &refusal);
            if (code && code != PARITY_ENOJOB && code != PARITY_ETOOFEW)
                return (*err = refusal).code;
            inquiry->has_result = !code;
            inquiry->decided = !code && inquiry->result->verdict != PARITY_UNDECIDED;
        }
        if (!inquiry->review(inquiry->context) || inquiry->decided)
            break;
    }
    return PARITY_OK;
}
