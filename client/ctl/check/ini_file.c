#include "client/ctl/check/ini_file.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/stated_limits.h"
#include "base/util.h"

#define BLANKS " \t\f\v"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reading {
    struct arena *arena;
    char *rest; /* of the file */
    int lines_read;
    int line; /* where the current one began */
    struct ini_section *first, *last;
    struct error *err;
};

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

static bool is_blank_or_comment(const char *text)
{
    return strchr(";#", text[strspn(text, BLANKS)]) != NULL;
}

static char *next_line(struct reading *reading)
{
    reading->lines_read++;
    char *end = strpbrk(reading->rest, "\r\n");
    if (end && end[0] == '\r' && end[1] == '\n')
        *end = ' ';
    return trim(strsep(&reading->rest, "\r\n"));
}

/* Joins, in place, lines that end in a backslash. */
static char *next_whole_line(struct reading *reading)
{
    char *whole = next_line(reading);
    reading->line = reading->lines_read;
    char *end = whole + strlen(whole);
    while (!is_blank_or_comment(whole) && end[-1] == '\\' && reading->rest) {
        const char *more = next_line(reading);
        size_t length = strlen(more);
        end[-1] = ' ';
        end -= end - whole > 1 && end[-2] == ' ';
        end = (char *)memmove(end, more, length + 1) + length;
    }
    return whole;
}

static int begin_section(struct reading *reading, char *line)
{
    char *close = strchr(line, ']');
    while (close && !is_blank_or_comment(close + 1))
        close = strchr(close + 1, ']');
    if (!close)
        return error_set(reading->err, PARITY_EFORMAT, "expected [name] alone on its line");
    *close = '\0';
    const char *name = trim(line + 1);
    for (const struct ini_section *other = reading->first; other; other = other->next)
        if (strcmp(other->name, name) == 0)
            return error_set(reading->err, PARITY_EFORMAT, "[%s] is already on line %d", name, other->line);
    struct ini_section *section = arena_allocate(reading->arena, sizeof *section);
    *section = (struct ini_section){.name = name, .line = reading->line};
    *(reading->last ? &reading->last->next : &reading->first) = section;
    reading->last = section;
    return PARITY_OK;
}

/* NULL unless the whole value, less any comment, is one quoted string. */
static char *closing_quote(char *value)
{
    char *quote = value[0] == '"' || value[0] == '\'' ? strchr(value + 1, value[0]) : NULL;
    return quote && is_blank_or_comment(quote + 1) ? quote : NULL;
}

static bool is_command(const char *key)
{
    return strstr(key, "command") != NULL;
}

/* A command goes to the shell as it stands. Any other value may be quoted, and followed by a comment. */
static const char *clean_value(const char *key, char *value)
{
    if (is_command(key))
        return value;
    char *quote = closing_quote(value);
    if (quote) {
        *quote = '\0';
        return value + 1;
    }
    for (char *c = value; *c; c++)
        if (strchr(";#", *c) && (c == value || isblank((unsigned char)c[-1])))
            *c = '\0';
    return trim(value);
}

static int add_setting(struct reading *reading, char *key, char *value)
{
    for (char *c = key; *c; c++)
        *c = *c == '_' ? '-' : (char)tolower((unsigned char)*c);
    if (!reading->last)
        return error_set(reading->err, PARITY_EFORMAT,
                         "'%s' is in no section; put [defaults] or a case's [name] above it", key);
    struct ini_setting **end = &reading->last->settings;
    for (; *end; end = &(*end)->next)
        if (strcmp((*end)->key, key) == 0 && strcmp(key, "layer") != 0)
            return error_set(reading->err, PARITY_EFORMAT, "'%s' is already on line %d", key, (*end)->line);
    const char *quote = is_command(key) ? closing_quote(value) : NULL;
    if (quote && value + strcspn(value, BLANKS) < quote)
        return error_set(reading->err, PARITY_EFORMAT,
                         "the shell would take all of this quoted %s for a program's name; remove the "
                         "quotes, or put 'exec' before them if it is one",
                         key);
    *end = arena_allocate(reading->arena, sizeof **end);
    **end = (struct ini_setting){.key = key, .value = clean_value(key, value), .line = reading->line};
    return PARITY_OK;
}

static int take_line(struct reading *reading, char *line)
{
    if (is_blank_or_comment(line))
        return PARITY_OK;
    if (strstr(line, NO_BREAK_SPACE))
        return error_set(reading->err, PARITY_EFORMAT,
                         "this line has a no-break space, as text pasted from a web page may; retype it");
    if (line[0] == '[')
        return begin_section(reading, line);
    char *value = line + strcspn(line, "=:;");
    if (!*value || *value == ';')
        return error_set(
            reading->err, PARITY_EFORMAT,
            "expected 'key = value' or '[name]'; to continue a line, end the one before with \\");
    *value++ = '\0';
    return add_setting(reading, trim(line), trim(value));
}

static int read_text(const char *path, struct arena *arena, char **text, struct error *err)
{
    FILE *file = fopen(basename(path), "rbe");
    *text = arena_allocate(arena, LIMIT_SUITE_BYTES + 2);
    size_t length = file ? fread(*text, 1, LIMIT_SUITE_BYTES + 1, file) : 0;
    int code = PARITY_OK;
    if (!file || ferror(file))
        code = error_set(err, PARITY_EIO, "cannot read %s: %s", path, strerror(errno));
    else if (strlen(*text) < length)
        code = error_set(err, PARITY_EFORMAT, "%s is UTF-16, or is not text; save it as UTF-8", path);
    else if (length > LIMIT_SUITE_BYTES)
        code = error_set(err, PARITY_ELIMIT, "%s is past the limit of %u bytes", path, LIMIT_SUITE_BYTES);
    if (file)
        fclose(file);
    return code;
}

int ini_file_read(const char *path, struct arena *arena, struct ini_section **sections, struct error *err)
{
    static const char bom[] = "\xef\xbb\xbf";
    struct reading reading = {.arena = arena, .err = err};
    if (read_text(path, arena, &reading.rest, err))
        return err->code;
    if (strncmp(reading.rest, bom, strlen(bom)) == 0)
        reading.rest += strlen(bom);

    int code = PARITY_OK;
    while (reading.rest && !code)
        code = take_line(&reading, next_whole_line(&reading));
    *sections = reading.first;
    return code ? error_prefix(err, "%s:%d", path, reading.line) : PARITY_OK;
}

const struct ini_setting *ini_find(const struct ini_section *section, const char *key)
{
    const struct ini_setting *setting = section ? section->settings : NULL;
    while (setting && strcmp(setting->key, key) != 0)
        setting = setting->next;
    return setting;
}
