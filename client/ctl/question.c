#include "client/ctl/question.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "image/picture.h"
#include "stats/query.h"

static int option_method(const char *text, void *target, struct error *err)
{
    bool block = strcasecmp(text, "block") == 0;
    if (!block && strcasecmp(text, "sequential") != 0)
        return error_set(err, PARITY_EINVAL, "expected block or sequential, not '%s'", text);
    *(uint32_t *)target = block ? PARITY_BLOCK : PARITY_SEQUENTIAL;
    return PARITY_OK;
}

/* Numbers with commas between. Returns how many, or 0 if the text is anything else. */
static size_t number_list(const char *text, double *values, size_t most)
{
    for (size_t count = 0; count < most;) {
        char *end;
        values[count] = strtod(text, &end);
        if (end == text || !isfinite(values[count++]))
            return 0;
        text = end + strspn(end, " ");
        if (*text != ',')
            return *text ? 0 : count;
        text++;
    }
    return 0;
}

static int option_colour(const char *text, void *target, struct error *err)
{
    double *rgb = target;
    size_t count = number_list(text, rgb, 3);
    if (count == 1)
        rgb[1] = rgb[2] = rgb[0];
    else if (count != 3)
        return error_set(err, PARITY_EINVAL, "expected one number such as 0.5, or R,G,B, not '%s'", text);
    return PARITY_OK;
}

static int option_region(const char *text, void *target, struct error *err)
{
    double values[4];
    bool valid = number_list(text, values, 4) == 4;
    for (size_t i = 0; valid && i < 4; i++)
        valid = values[i] == floor(values[i]) && values[i] >= (i >= 2) && values[i] <= LIMIT_SIDE;
    if (!valid)
        return error_set(err, PARITY_EINVAL,
                         "expected X,Y,WIDTH,HEIGHT in pixels from the top left, not '%s'", text);
    *(parity_rect *)target =
        (parity_rect){(uint32_t)values[0], (uint32_t)values[1], (uint32_t)values[2], (uint32_t)values[3]};
    return PARITY_OK;
}

/* The library takes 0 for the default, which is not what someone who types it means. */
static int option_tolerance(const char *text, void *target, struct error *err)
{
    if (option_share(text, target, err))
        return err->code;
    if (*(double *)target > 0 && *(double *)target < 1)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "expected a share above 0 and below 1, such as 0.01 or 1%%, not '%s'", text);
}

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
