/* Whether a question makes sense, by the table of its options. */
#include "base/figures.h"
#include "base/names.h"
#include "base/util.h"
#include "proto/question.h"

static const parity_question defaults = PARITY_QUESTION_INIT;

static int check_range(const struct question_option *option, double value, struct error *err)
{
    if (value >= option->least && value <= option->most)
        return PARITY_OK;
    /* A limit that only the option's type sets is no news to one who has not reached it. */
    if (option->most >= UINT32_MAX && value < option->least)
        return error_set(err, PARITY_EINVAL, "%s is %s, and must be at least %s", option->flag,
                         number(value, 12).text, number(option->least, 3).text);
    return error_set(err, PARITY_EINVAL, "%s is %s, and must be from %s to %s", option->flag,
                     number(value, 12).text, number(option->least, 3).text, number(option->most, 3).text);
}

static int check_value(const struct field *field, const parity_question *question, struct error *err)
{
    const void *value = (const char *)question + field->offset;
    if (field->type == FIELD_UNSIGNED)
        return check_range(field->option, *(const uint32_t *)value, err);
    for (size_t i = 0; field->type == FIELD_REAL && i < MAX(field->capacity, 1); i++)
        if (check_range(field->option, ((const double *)value)[i], err))
            return err->code;
    return PARITY_OK;
}

static bool is_foreign(const struct field *field, const parity_question *question)
{
    return field->option && !option_suits(field->option, question->method) &&
           field_differs(field, question, &defaults);
}

int question_check(const parity_question *question, struct error *err)
{
    if (question->method >= NAMES_MAX || !method_names[question->method])
        return error_set(err, PARITY_EINVAL, "the method is %u, which is no parity_method", question->method);
    for (const struct field *field = question_fields; field->key; field++)
        if (field->option && check_value(field, question, err))
            return err->code;
    for (const struct field *field = question_fields; field->key; field++)
        if (is_foreign(field, question) && field->option->strict)
            return error_set(err, PARITY_EINVAL, "%s is an option of the %s method; add --method %s",
                             field->option->flag, option_method_name(field->option),
                             option_method_name(field->option));
    if (question->method == PARITY_REGRESSION && !question->ref)
        return error_set(err, PARITY_EINVAL,
                         "the regression method compares one renderer before and after a change, and a "
                         "furnace test has no before; use --method sequential");
    if (question->paired && !question->ref)
        return error_set(err, PARITY_EINVAL, "paired needs two renderers, and a furnace test has one");
    if (question->paired && question->independent)
        return error_set(err, PARITY_EINVAL,
                         "paired tests whole batches, so it cannot also use independent pixels");
    return PARITY_OK;
}

int question_check_payload(const parity_question *question, struct error *err)
{
    if ((question->mask_width || question->mask_height) &&
        check_picture_size(question->mask_width, question->mask_height, err))
        return err->code;
    if (!question->expected_width && !question->expected_height && !question->expected_channels)
        return PARITY_OK;
    if (check_picture_size(question->expected_width, question->expected_height, err))
        return error_prefix(err, "the expected picture");
    if (question->expected_channels < 1 || question->expected_channels > PARITY_CHANNELS_MAX)
        return error_set(err, question->expected_channels ? PARITY_ELIMIT : PARITY_EINVAL,
                         "the expected picture has %u channels, and must have from 1 to %d",
                         question->expected_channels, PARITY_CHANNELS_MAX);
    if (question->ref)
        return error_set(err, PARITY_EINVAL,
                         "an expected picture is for a furnace test, which has no reference");
    if (question->layer_count > 1 || question->all_layers)
        return error_set(err, PARITY_EINVAL,
                         "an expected picture is the truth of one layer; ask about each in turn");
    return PARITY_OK;
}

const char *question_unused_option(const parity_question *question, size_t n)
{
    for (const struct field *field = question_fields; field->key; field++)
        if (is_foreign(field, question) && n-- == 0)
            return field->option->flag;
    return NULL;
}
