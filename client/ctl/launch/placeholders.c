#include "client/ctl/launch/placeholders.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const struct {
    const char *word, *variable, *where;
} table[PLACEHOLDERS] = {
    [PLACE_NAME] = {"{name}", "PARITY_CASE", "any case"},
    [PLACE_SCENE] = {"{scene}", "PARITY_SCENE", "a section with 'scenes'"},
    [PLACE_STEM] = {"{stem}", "PARITY_STEM", "a section with 'scenes'"},
    [PLACE_WARMUP] = {"{warmup}", "PARITY_WARMUP", "a command"},
    [PLACE_SEED] = {"{seed}", "PARITY_SEED", "a command"},
    [PLACE_BATCH] = {"{batch}", "PARITY_BATCH", "a command that renders one batch"},
    [PLACE_OUTPUT] = {"{output}", "PARITY_OUTPUT", "a command"},
    [PLACE_JOB] = {"{job}", "PARITY_JOB", "the command of a compare or furnace gate without 'batches'"},
    [PLACE_SOCKET] = {"{socket}", "PARITY_SOCKET",
                      "the command of a compare or furnace gate without 'batches'"},
};

const char *placeholder_word(enum placeholder which)
{
    return table[which].word;
}

const char *placeholder_variable(enum placeholder which)
{
    return table[which].variable;
}

enum placeholder placeholder_at(const char *text)
{
    enum placeholder which = 0;
    while (which < PLACEHOLDERS && strncasecmp(text, table[which].word, strlen(table[which].word)) != 0)
        which++;
    return which;
}

int placeholder_require(const struct placeholders *known, enum placeholder which, struct error *err)
{
    if (known->values[which])
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL, "%s has a value only in %s", table[which].word, table[which].where);
}

int placeholders_fill(const struct placeholders *known, const char *path, struct arena *arena,
                      const char **filled, struct error *err)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    int code = PARITY_OK;
    while (*path && !code) {
        enum placeholder which = placeholder_at(path);
        if (*path != '{') {
            putc(*path++, out);
        } else if (which == PLACEHOLDERS) {
            code = error_set(err, PARITY_EINVAL, "a path may hold {name}, {scene} and {stem}, but not %.*s}",
                             (int)strcspn(path, "}"), path);
        } else if (!(code = placeholder_require(known, which, err))) {
            fputs(known->values[which], out);
            path += strlen(table[which].word);
        }
    }
    *filled = draft_end(&draft, arena);
    return code;
}

static bool is_ours(const char *assignment)
{
    for (enum placeholder which = 0; which < PLACEHOLDERS; which++) {
        size_t length = strlen(table[which].variable);
        if (strncmp(assignment, table[which].variable, length) == 0 && assignment[length] == '=')
            return true;
    }
    return false;
}

char **placeholders_environment(const struct placeholders *known, struct arena *arena)
{
    size_t inherited = 0, count = 0;
    while (environ[inherited])
        inherited++;
    char **environment = arena_allocate(arena, (inherited + PLACEHOLDERS + 1) * sizeof *environment);
    for (size_t i = 0; i < inherited; i++)
        if (!is_ours(environ[i]))
            environment[count++] = environ[i];
    for (enum placeholder which = 0; which < PLACEHOLDERS; which++)
        if (known->values[which])
            environment[count++] = arena_format(arena, "%s=%s", table[which].variable, known->values[which]);
    return environment;
}
