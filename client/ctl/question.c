#include "client/ctl/question.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/ctl/operand.h"
#include "image/input_file.h"
#include "image/picture.h"

void question_settings_init(struct question_settings *settings)
{
    *settings = (struct question_settings){.question = PARITY_QUESTION_INIT};
    settings->question.expected[0] = NAN;
    *question_flags(&settings->question, &settings->layers, settings->table) = (struct cli_option){
        "mask", "FILE", option_text, &settings->mask_path, "judge only where this picture is white"};
}

void question_settings_omit(struct question_settings *settings, const char *name)
{
    struct cli_option *option = settings->table;
    while (option->name && strcmp(option->name, name) != 0)
        option++;
    for (; option->name; option++)
        option[0] = option[1];
}

void question_settings_fix_method(struct question_settings *settings, parity_method method)
{
    settings->question.method = method;
    for (const struct field *field = question_fields; field->key; field++)
        if (field->option && !option_suits(field->option, method))
            question_settings_omit(settings, field->option->flag);
}

static int option_expected(const char *text, void *target, struct error *err)
{
    struct question_settings *settings = target;
    const struct cli_option *value = &settings->expected_value;
    bool is_file =
        format_may_be_linear(format_of_name(text)) || (operand_is_files(text) && access(text, F_OK) == 0);
    *settings->expected_path = is_file ? text : NULL;
    if (!value->parse(is_file ? "1" : text, value->target, err))
        return PARITY_OK;
    struct error cause = *err;
    return error_set(err, cause.code, "%s; or the path of an " BATCH_FORMATS " picture", cause.message);
}

void question_settings_allow_picture(struct question_settings *settings, const char **path)
{
    struct cli_option *row = (struct cli_option *)options_find(
        (const struct cli_option *const[]){settings->table, NULL}, "expected");
    settings->expected_value = *row;
    settings->expected_path = path;
    *row = (struct cli_option){row->name, "X|R,G,B|FILE", option_expected, settings,
                               "furnace: the true value (default 1), or an exact picture"};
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
