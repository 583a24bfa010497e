/* A profile is lines of "ob=OBJECT", "fn=FUNCTION" and "POSITION COST". The cost line after a "calls="
 * line is the callee's, and is listed again under the callee. */
#include "client/ctl/check/callgrind.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/util.h"

#define PROFILE_PREFIX "callgrind.out."

struct tally {
    const struct callgrind_scope *scope;
    bool *function_seen, *object_seen;
    uint64_t instructions;
};

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

char **callgrind_launcher(const struct callgrind_scope *scope, const char *folder, struct arena *arena)
{
    static char *const fixed[] = {"valgrind",          "--tool=callgrind",       "--quiet",
                                  "--vgdb=no",         "--trace-children=yes",   "--compress-strings=no",
                                  "--compress-pos=no", "--command-line-only=yes"};
    size_t count = COUNT_OF(fixed);
    char **words = arena_allocate(arena, (count + count_words(scope->functions) + 2) * sizeof *words);
    memcpy(words, fixed, sizeof fixed);
    for (char **function = scope->functions; *function; function++)
        words[count++] = arena_format(arena, "--toggle-collect=%s", *function);

    struct draft draft;
    FILE *out = draft_begin(&draft);
    fputs("--callgrind-out-file=", out);
    for (const char *c = folder; *c; c++)
        fprintf(out, *c == '%' ? "%%%c" : "%c", *c);
    fputs("/" PROFILE_PREFIX "%p", out);
    words[count] = draft_end(&draft, arena);
    return words;
}

static bool note_matches(char *const *patterns, bool *seen, const char *name)
{
    bool any = !patterns[0];
    for (size_t i = 0; patterns[i]; i++)
        if (strcmp(patterns[i], name) == 0 || fnmatch(patterns[i], name, 0) == 0)
            any = seen[i] = true;
    return any;
}

static const char *after(const char *line, const char *prefix)
{
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* Returns whether the profile is whole. */
static bool add_profile(struct tally *tally, FILE *file)
{
    char *line = NULL;
    bool counted = !tally->scope->objects[0], callee_cost = false, whole = false;
    for (size_t capacity = 0; !whole && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *rest;
        if (isdigit((unsigned char)line[0]) && counted && !callee_cost)
            tally->instructions += strtoull(line + strcspn(line, " "), NULL, 10);
        else if ((rest = after(line, "ob=")))
            counted = note_matches(tally->scope->objects, tally->object_seen, basename(rest));
        else if ((rest = after(line, "fn=")))
            note_matches(tally->scope->functions, tally->function_seen, rest);
        else if ((rest = after(line, "cmd:")))
            whole = after(rest + strspn(rest, " "), "/bin/sh -c ") != NULL;
        else
            whole = after(line, "totals:") != NULL;
        callee_cost = after(line, "calls=") != NULL;
    }
    free(line);
    return whole;
}

static int add_profiles(struct tally *tally, const char *folder, struct arena *arena, struct error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", folder, strerror(errno));
    int code = PARITY_OK;
    for (const struct dirent *entry; !code && (entry = readdir(listing));) {
        if (!after(entry->d_name, PROFILE_PREFIX))
            continue;
        const char *path = arena_format(arena, "%s/%s", folder, entry->d_name);
        FILE *file = fopen(path, "re");
        if (!file || !add_profile(tally, file))
            code = error_set(err, PARITY_EFORMAT,
                             "%s is unfinished: was one of the command's processes killed?", path);
        if (file)
            fclose(file);
    }
    closedir(listing);
    return code;
}

int callgrind_count(const struct callgrind_scope *scope, const char *folder, struct arena *arena,
                    uint64_t *instructions, struct error *err)
{
    struct tally tally = {scope, arena_allocate(arena, count_words(scope->functions) * sizeof(bool)),
                          arena_allocate(arena, count_words(scope->objects) * sizeof(bool))};
    if (add_profiles(&tally, folder, arena, err))
        return err->code;
    for (size_t i = 0; scope->functions[i]; i++)
        if (!tally.function_seen[i])
            return error_set(
                err, PARITY_EINVAL,
                "no function '%s' was counted: it never ran, was inlined or stripped, or ran only "
                "inside another of 'functions'",
                scope->functions[i]);
    for (size_t i = 0; scope->objects[i]; i++)
        if (!tally.object_seen[i])
            return error_set(err, PARITY_EINVAL, "no code was counted in a program or library named '%s'",
                             scope->objects[i]);
    if (tally.instructions == 0)
        return error_set(err, PARITY_EINVAL, "no instructions were counted: the command ran only the shell");
    *instructions = tally.instructions;
    return PARITY_OK;
}
