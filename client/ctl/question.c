#include "client/ctl/question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/question_values.h"
#include "image/picture.h"
#include "stats/query.h"

void question_settings_init(struct question_settings *settings)
{
    parity_question *q = &settings->question;
    *settings = (struct question_settings){
        .question = PARITY_QUESTION_INIT,
        .table =
            {
                {"method", "NAME", option_method, &q->method, "block or sequential"},
                {"expected", "X|R,G,B", option_colour, q->expected, "a furnace's true value (default 1)"},
                {"region", "X,Y,W,H", option_region, &q->region, "judge only this rectangle"},
                {"mask", "FILE", option_text, &settings->mask_path, "judge only where this picture is white"},
                {"allow-nonfinite", NULL, option_switch, &q->allow_nonfinite,
                 "judge a job that had NaN or Inf pushes refused"},
                {"block", "N", option_u32, &q->block, "block: a block's side (default 8)"},
                {"z", "Z", option_positive, &q->z, "block: the largest z that passes (default 4.5)"},
                {"max-fail", "SHARE", option_share, &q->max_fail,
                 "block: of blocks, in a comparison (default 0.01)"},
                {"floor", "X", option_share, &q->floor, "block: the least noise assumed (default 1e-4)"},
                {"tolerance", "SHARE", option_tolerance, &q->tolerance,
                 "sequential: overall (default 1%; furnace 0.1%)"},
                {"alpha", "SHARE", option_share, &q->alpha,
                 "sequential: the false-alarm budget (default 1%)"},
                {"finest", "N", option_u32, &q->finest,
                 "sequential: the smallest cell a pass covers (default 8)"},
                {"max-sample", "X", option_positive, &q->max_sample,
                 "sequential: the largest value one sample can have"},
                {"independent", NULL, option_switch, &q->independent,
                 "sequential: pixels share no randomness"},
                {"paired", NULL, option_switch, &q->paired, "sequential: both sides used the same seeds"},
                {NULL},
            },
    };
    q->expected[0] = NAN;
}

void question_settings_omit(struct question_settings *settings, const char *name)
{
    struct cli_option *option = settings->table;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    for (; option->name; option++)
        option[0] = option[1];
}

int question_settings_complete(struct question_settings *settings, const char *ref, const char *test,
                               struct error *err)
{
    parity_question *question = &settings->question;
    if (ref && !isnan(question->expected[0]))
        return error_set(err, PARITY_EINVAL, "expected is for a furnace test, which has no reference");
    if (isnan(question->expected[0]))
        question->expected[0] = 1;
    question->ref = ref;
    question->test = test;
    uint8_t *mask = NULL;
    if (question_check(question, err) ||
        (settings->mask_path &&
         mask_read(settings->mask_path, &mask, &question->mask_width, &question->mask_height, err)))
        return err->code;
    question->mask = mask;
    return PARITY_OK;
}

void question_settings_finish(struct question_settings *settings)
{
    free((void *)settings->question.mask);
    settings->question.mask = NULL;
}
