/* Follows the quoting and nesting of POSIX's Shell Command Language, sections 2.2, 2.3 and 2.6, but for
 * here-documents. */
#include "client/ctl/launch/shell_script.h"

#include <ctype.h>
#include <stdbool.h>

#include "base/stated_limits.h"
#include "base/util.h"
#include "client/ctl/launch/words.h"

#define BETWEEN_WORDS " \t\n;&|()"

enum quoting {
    UNQUOTED,
    SINGLE_QUOTES,
    DOUBLE_QUOTES,
    ARITHMETIC
};

struct context {
    enum quoting quoting;
    const char *closer; /* NULL: it runs to the end */
    bool has_commands;
};

struct scan {
    const struct placeholders *known;
    bool with_values; /* in place of their variables */
    const char *start, *at;
    unsigned depth;
    FILE *out;
    struct arena *arena;
    struct error *err;
};

static int copy_context(struct scan *scan, struct context context);

static bool is_at(const struct scan *scan, const char *text)
{
    return strncmp(scan->at, text, strlen(text)) == 0;
}

static char previous(const struct scan *scan)
{
    return scan->at > scan->start ? scan->at[-1] : ' ';
}

static bool is_at_word(const struct scan *scan, const char *word)
{
    return strchr(BETWEEN_WORDS, previous(scan)) && is_at(scan, word) &&
           strchr(BETWEEN_WORDS, scan->at[strlen(word)]);
}

static int copy(struct scan *scan, size_t most)
{
    size_t length = strnlen(scan->at, most);
    fwrite(scan->at, 1, length, scan->out);
    scan->at += length;
    return PARITY_OK;
}

static int copy_nested(struct scan *scan, const char *opener, struct context inner)
{
    copy(scan, strlen(opener));
    return copy_context(scan, inner);
}

/* Arithmetic has no quotes, and evaluates whatever a variable holds. It would also read frame 0010 as 8. */
static int put_number(struct scan *scan, enum placeholder which)
{
    const char *value = scan->known->values[which], *digits = value + (value[0] == '-');
    if (!digits[0] || digits[strspn(digits, "0123456789")])
        return error_set(scan->err, PARITY_EINVAL, "in $((...)), %s must be a whole number, and not '%s'",
                         placeholder_word(which), value);
    bool starts_number = !isalnum((unsigned char)previous(scan)) && !strchr("#}", previous(scan));
    fprintf(scan->out, "%.*s", (int)(digits - value), value);
    while (starts_number && digits[0] == '0' && digits[1])
        digits++;
    fputs(digits, scan->out);
    return PARITY_OK;
}

/* Where a bare value would become part of a variable's name, or the number of a redirection. */
static bool would_merge(const struct scan *scan, enum placeholder which)
{
    const char *word = scan->at;
    char next = scan->at[strlen(placeholder_word(which))];
    while (word > scan->start && (isalnum((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    return (word > scan->start && word[-1] == '$') || next == '<' || next == '>';
}

static void put_value(struct scan *scan, enum placeholder which, enum quoting quoting)
{
    static const char *const quotes[] = {[UNQUOTED] = "", [SINGLE_QUOTES] = "'", [DOUBLE_QUOTES] = "\""};
    const char *value = scan->known->values[which], *word = word_quoted(value, scan->arena);
    bool plain = strcmp(word, value) == 0;
    if (plain && !would_merge(scan, which))
        fputs(value, scan->out);
    else
        fprintf(scan->out, plain ? "%s'%s'%s" : "%s%s%s", quotes[quoting], word, quotes[quoting]);
}

static int put_placeholder(struct scan *scan, enum placeholder which, enum quoting quoting)
{
    static const char *const quotes[][2] = {
        [UNQUOTED] = {"\"", "\""}, [SINGLE_QUOTES] = {"'\"", "\"'"}, [DOUBLE_QUOTES] = {"", ""}};
    if (placeholder_require(scan->known, which, scan->err) ||
        (quoting == ARITHMETIC && put_number(scan, which)))
        return scan->err->code;
    if (quoting != ARITHMETIC && scan->with_values)
        put_value(scan, which, quoting);
    else if (quoting != ARITHMETIC)
        fprintf(scan->out, "%s${%s}%s", quotes[quoting][0], placeholder_variable(which), quotes[quoting][1]);
    scan->at += strlen(placeholder_word(which));
    return PARITY_OK;
}

static int translate(struct scan scan, const char *command, const char **script)
{
    struct draft draft;
    scan.start = scan.at = command;
    scan.out = draft_begin(&draft);
    int code = copy_context(&scan, (struct context){UNQUOTED, NULL, true});
    *script = draft_end(&draft, scan.arena);
    return code;
}

/* The shell takes a layer of backslashes off the text between backquotes before it reads it as a command. */
static int copy_backquoted(struct scan *scan, enum quoting around)
{
    struct draft draft;
    FILE *command = draft_begin(&draft);
    for (copy(scan, 1); *scan->at && *scan->at != '`'; putc(*scan->at++, command))
        scan->at +=
            scan->at[0] == '\\' && scan->at[1] && strchr(around == UNQUOTED ? "\\`$" : "\\`$\"", scan->at[1]);
    const char *script;
    if (translate(*scan, draft_end(&draft, scan->arena), &script))
        return scan->err->code;
    for (; *script; script++)
        fprintf(scan->out, strchr("\\`", *script) ? "\\%c" : "%c", *script);
    return copy(scan, 1);
}

/* Double quotes around ${NAME#PATTERN} or ${NAME%PATTERN} do not quote the pattern. */
static enum quoting quoting_in_braces(const char *name, enum quoting around)
{
    const char *end = name + (*name != '\0');
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return *end == '#' || *end == '%' ? UNQUOTED : around;
}

/* One character, or all of what it opens. */
static int copy_piece(struct scan *scan, struct context context)
{
    enum quoting quoting = context.quoting;
    enum placeholder which = placeholder_at(scan->at);
    /* Suites that are older than {batch} may hold it as text, such as in a Python f-string. */
    if (which != PLACEHOLDERS && (which != PLACE_BATCH || scan->known->values[which]))
        return put_placeholder(scan, which, quoting);
    if (quoting == SINGLE_QUOTES)
        return copy(scan, is_at(scan, "${") ? 2 : 1);
    if (is_at(scan, "\\") || is_at(scan, "$$"))
        return copy(scan, 2);
    if (is_at(scan, "`"))
        return copy_backquoted(scan, quoting);
    if (is_at(scan, "$(("))
        return copy_nested(scan, "$(", (struct context){ARITHMETIC, ")"});
    if (is_at(scan, "$("))
        return copy_nested(scan, "$(", (struct context){UNQUOTED, ")", true});
    if (is_at(scan, "${"))
        return copy_nested(scan, "${", (struct context){quoting_in_braces(scan->at + 2, quoting), "}"});
    if (is_at(scan, "\""))
        return copy_nested(scan, "\"",
                           (struct context){quoting == ARITHMETIC ? quoting : DOUBLE_QUOTES, "\""});
    if (is_at(scan, "'") && quoting == UNQUOTED)
        return copy_nested(scan, "'", (struct context){SINGLE_QUOTES, "'"});
    if (is_at(scan, "(") && (context.has_commands || quoting == ARITHMETIC))
        return copy_nested(scan, "(", (struct context){quoting, ")", context.has_commands});
    /* A pattern's ")" closes nothing. */
    if (context.has_commands && is_at_word(scan, "case") && strstr(scan->at, "esac"))
        return copy_nested(scan, "case", (struct context){UNQUOTED, "esac", true});
    bool is_comment = context.has_commands && is_at(scan, "#") && strchr(" \t\n;&|(", previous(scan));
    return copy(scan, is_comment ? strcspn(scan->at, "\n") : 1);
}

static bool is_at_end(const struct scan *scan, const char *closer)
{
    return !*scan->at || (closer && (closer[1] ? is_at_word(scan, closer) : is_at(scan, closer)));
}

/* What is left open is for the shell to complain of. */
static int copy_context(struct scan *scan, struct context context)
{
    if (++scan->depth > LIMIT_COMMAND_DEPTH)
        return error_set(scan->err, PARITY_ELIMIT, "its quotes and brackets are nested more than %u deep",
                         LIMIT_COMMAND_DEPTH);
    while (!is_at_end(scan, context.closer))
        if (copy_piece(scan, context))
            return scan->err->code;
    scan->depth--;
    return copy(scan, context.closer ? strlen(context.closer) : 0);
}

int shell_script(const struct placeholders *known, const char *command, struct arena *arena,
                 const char **script, struct error *err)
{
    return translate((struct scan){known, .arena = arena, .err = err}, command, script);
}

int shell_script_with_values(const struct placeholders *known, const char *command, struct arena *arena,
                             const char **script, struct error *err)
{
    return translate((struct scan){known, .with_values = true, .arena = arena, .err = err}, command, script);
}
