#include "client/ctl/launch/inquiry.h"

int inquiry_follow(struct inquiry *inquiry, struct error *err)
{
    /* The sequential method's guarantees hold however often it is asked; the block method's do not. */
    bool may_ask = inquiry->question && inquiry->question->method == PARITY_SEQUENTIAL;
    for (enum news news; (news = inquiry->await(inquiry->context)) != NEWS_END;) {
        if (news == NEWS_BATCHES && may_ask) {
            inquiry->result->size = sizeof *inquiry->result;
            int code = inquiry->code = parity_ask(inquiry->client, inquiry->question, inquiry->result);
            if (code && code != PARITY_ENOJOB && code != PARITY_ETOOFEW)
                return library_error(code, err);
            inquiry->decided = !code && inquiry->result->verdict != PARITY_UNDECIDED;
        }
        if (!inquiry->review(inquiry->context) || inquiry->decided)
            break;
    }
    return PARITY_OK;
}
