#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/util.h"

static int expected(const char *what, const char *text, struct error *err)
{
    return error_set(err, PARITY_EINVAL, "expected %s, not '%s'", what, text);
}

int option_bool(const char *text, void *target, struct error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *(bool *)target = i % 2;
            return PARITY_OK;
        }
    }
    return expected("true or false", text, err);
}

int option_switch(const char *text, void *target, struct error *err)
{
    bool on = false;
    int code = option_bool(text, &on, err);
    *(uint32_t *)target = on;
    return code;
}

int option_text(const char *text, void *target, struct error *err)
{
    (void)err;
    *(const char **)target = text;
    return PARITY_OK;
}

static bool whole_number(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && !*end && !errno;
}

int option_u32(const char *text, void *target, struct error *err)
{
    uint64_t value;
    if (!whole_number(text, &value) || value > UINT32_MAX)
        return expected("a whole number", text, err);
    *(uint32_t *)target = (uint32_t)value;
    return PARITY_OK;
}

int option_count(const char *text, void *target, struct error *err)
{
    if (!whole_number(text, target) || *(uint64_t *)target == 0)
        return expected("a whole number of 1 or more", text, err);
    return PARITY_OK;
}

/* What follows the number, or NULL if text starts with no finite number. */
static const char *leading_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    return end != text && isfinite(*value) ? end + strspn(end, " ") : NULL;
}

int option_real(const char *text, void *target, struct error *err)
{
    const char *rest = leading_real(text, target);
    return rest && !*rest ? PARITY_OK : expected("a number such as 0.5", text, err);
}

int option_positive(const char *text, void *target, struct error *err)
{
    if (option_real(text, target, err))
        return err->code;
    return *(double *)target > 0 ? PARITY_OK : expected("a number above 0", text, err);
}

int option_share(const char *text, void *target, struct error *err)
{
    double value;
    const char *rest = leading_real(text, &value);
    if (!rest || value < 0 || (*rest && strcmp(rest, "%") != 0))
        return expected("a share such as 0.01 or 1%", text, err);
    *(double *)target = *rest ? value / 100 : value;
    return PARITY_OK;
}

int option_bytes(const char *text, void *target, struct error *err)
{
    static const char prefixes[] = "KMGT";
    double value;
    const char *unit = leading_real(text, &value);
    const char *prefix = unit && *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        value = ldexp(value, 10 * (int)(prefix - prefixes + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if (!unit || (*unit && strcasecmp(unit, "B") != 0) || value < 1 || value > 0x1p60)
        return expected("a size such as 512M or 4G", text, err);
    *(size_t *)target = (size_t)value;
    return PARITY_OK;
}

const struct cli_option *options_find(const struct cli_option *const *tables, const char *name)
{
    for (; *tables; tables++)
        for (const struct cli_option *option = *tables; option->name; option++)
            if (strcmp(option->name, name) == 0)
                return option;
    return NULL;
}

/* Takes the option at argv[*at], and its value if that is the next word. Unlike getopt_long it accepts no
 * abbreviations, which a later release's new options would make ambiguous in users' scripts. */
static int take_option(char **argv, int *at, const struct cli_option *const *tables, struct error *err)
{
    const char *word = strcmp(argv[*at], "-h") == 0 ? "--help" : argv[*at];
    size_t length = strcspn(word, "=");
    char name[64] = "";
    copy_text(name, MIN(sizeof name, length + 1), word);
    const struct cli_option *option = name[1] == '-' ? options_find(tables, name + 2) : NULL;
    if (!option)
        return error_set(err, PARITY_EINVAL, "unknown option %s; --help lists them", name);

    const char *value = word[length] ? word + length + 1 : option->value ? argv[++*at] : "true";
    if (!value)
        return error_set(err, PARITY_EINVAL, "%s needs a value: %s %s", name, name, option->value);
    return option->parse(value, option->target, err) ? error_prefix(err, "%s", name) : PARITY_OK;
}

int options_parse(int argc, char **argv, const struct cli_option *const *tables,
                  struct cli_operands *operands, struct error *err)
{
    *operands = (struct cli_operands){.words = argv + 1, .before_dashes = -1};
    for (int at = 1; at < argc; at++) {
        if (operands->before_dashes >= 0 || argv[at][0] != '-' || !argv[at][1])
            operands->words[operands->count++] = argv[at];
        else if (strcmp(argv[at], "--") == 0)
            operands->before_dashes = operands->count;
        else if (take_option(argv, &at, tables, err))
            return err->code;
    }
    operands->words[operands->count] = NULL;
    if (operands->before_dashes < 0)
        operands->before_dashes = operands->count;
    return PARITY_OK;
}

void options_print(FILE *out, const struct cli_option *const *tables)
{
    for (; *tables; tables++) {
        for (const struct cli_option *option = *tables; option->name; option++) {
            char form[64];
            snprintf(form, sizeof form, "--%s %s", option->name, option->value ? option->value : "");
            fprintf(out, "  %-24s %s\n", form, option->help);
        }
    }
}
