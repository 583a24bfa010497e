#include "cli/question_flags.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/figures.h"
#include "base/stated_limits.h"
#include "base/util.h"

static int option_method(const char *text, void *target, struct error *err)
{
    char known[128] = "";
    for (uint32_t i = 0; i < NAMES_MAX && method_names[i]; i++) {
        if (strcasecmp(text, method_names[i]) == 0) {
            *(uint32_t *)target = i;
            return PARITY_OK;
        }
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "%s%s",
                 i == 0                ? ""
                 : method_names[i + 1] ? ", "
                                       : " or ",
                 method_names[i]);
    }
    return error_set(err, PARITY_EINVAL, "expected %s, not '%s'", known, text);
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

int option_region(const char *text, void *target, struct error *err)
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

int option_layer(const char *text, void *target, struct error *err)
{
    struct layer_list *list = target;
    for (uint32_t i = 0; i < *list->count; i++)
        if (strcmp(list->room[i], text) == 0)
            return PARITY_OK;
    if (*list->count == COUNT_OF(list->room))
        return error_set(err, PARITY_ELIMIT, "at most %zu layers can be named", COUNT_OF(list->room));
    list->room[(*list->count)++] = text;
    *list->names = list->room;
    return PARITY_OK;
}

static const option_parser parsers[] = {
    [NOTATION_SWITCH] = option_switch,       [NOTATION_WHOLE] = option_u32,
    [NOTATION_POSITIVE] = option_positive,   [NOTATION_SHARE] = option_share,
    [NOTATION_TOLERANCE] = option_tolerance, [NOTATION_METHOD] = option_method,
    [NOTATION_COLOUR] = option_colour,       [NOTATION_REGION] = option_region,
    [NOTATION_LAYERS] = option_layer,
};

/* Each row's help, between its method and its default. */
static char help_lines[QUESTION_FIELDS_MAX][160];

double question_default_number(const struct field *field)
{
    static const parity_question defaults = PARITY_QUESTION_INIT;
    const void *value = (const char *)&defaults + field->offset;
    return field->type == FIELD_REAL       ? *(const double *)value
           : field->type == FIELD_UNSIGNED ? *(const uint32_t *)value
                                           : 0;
}

static void write_help_lines(void)
{
    for (const struct field *field = question_fields; field->key; field++) {
        const struct question_option *option = field->option;
        if (!option)
            continue;
        char method[32] = "", usual[48] = "";
        if (option->methods)
            snprintf(method, sizeof method, "%s: ", option_method_name(option));
        if (question_default_number(field) != 0)
            snprintf(usual, sizeof usual, " (default %s)", number(question_default_number(field), 6).text);
        snprintf(help_lines[field - question_fields], sizeof *help_lines, "%s%s%s", method, option->help,
                 usual);
    }
}

struct cli_option *question_flags(parity_question *question, struct layer_list *layers,
                                  struct cli_option table[QUESTION_FIELDS_MAX])
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, write_help_lines);
    for (const struct field *field = question_fields; field->key; field++) {
        const struct question_option *option = field->option;
        if (!option)
            continue;
        void *target = (char *)question + field->offset;
        if (option->notation == NOTATION_LAYERS) {
            layers->names = target;
            layers->count = (uint32_t *)((char *)question + field->count_offset);
            target = layers;
        }
        *table++ = (struct cli_option){option->flag, option->value, parsers[option->notation], target,
                                       help_lines[field - question_fields]};
    }
    *table = (struct cli_option){NULL};
    return table;
}
