/* callgrind writes a profile as a process ends. Left at that, a forked child would report its parent's counts
 * again, and an exec would lose them. So it is told to write a part, and start from zero, before either.
 *
 * An image is a program, from its exec. Its files are callgrind.out.FIRST-N.PID, then .PART for the parts: it
 * is the Nth image of the process FIRST, and PID is that process or one forked from it.
 *
 * A profile is lines of "ob=OBJECT", "fn=FUNCTION" and "POSITION COST". The cost line after a "calls="
 * line is the callee's, and is listed again under the callee. */
#include "client/ctl/check/callgrind.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "client/ctl/launch/files.h"
#include "client/ctl/launch/words.h"

#define PROFILE_PREFIX "callgrind.out."
#define LONGEST_NAME 300 /* of a function; templates can fill pages */

struct tally {
    const struct callgrind_scope *scope;
    bool *function_seen, *object_seen;
    struct instruction_count count;
};

/* Why a profile was written. */
enum occasion {
    UNFINISHED,
    OF_A_SHELL,
    AT_FORK,
    AFTER_FORK,
    AT_EXEC,
    AT_EXIT
};

struct profile {
    const char *path;
    unsigned first, image, process;
    bool is_part;
    enum occasion occasion;
};

static size_t count_words(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static const char *out_file_option(const char *folder, const char *name, struct arena *arena)
{
    return arena_format(arena, "--callgrind-out-file=%s/%s", percents_doubled(folder, arena), name);
}

/* Debian's valgrind is a script that adds to the environment. An exec must not do that again. */
static const char *valgrind_itself(struct arena *arena)
{
    const char *program = canonical_path(find_program("valgrind", arena), arena);
    const char *wrapped = arena_format(arena, "%s.bin", program);
    return is_missing(wrapped) ? program : wrapped;
}

/* valgrind follows an exec by running $VALGRIND_LAUNCHER with its own options. It names files by the process
 * alone, so each image would overwrite the last one's. This script replaces the first option to prevent it.
 */
static const char *relaunch_script(const char *folder, struct arena *arena)
{
    return arena_format(arena,
                        "#!/bin/sh\n"
                        "shift\n"
                        "PARITY_IMAGE=0\n"
                        "while [ -e %s/" PROFILE_PREFIX "$$-$PARITY_IMAGE.$$ ]; do\n"
                        "    PARITY_IMAGE=$((PARITY_IMAGE + 1))\n"
                        "done\n"
                        "VALGRIND_LAUNCHER=$0 exec %s %s$$-$PARITY_IMAGE.%%p \"$@\"\n",
                        word_quoted(folder, arena), word_quoted(valgrind_itself(arena), arena),
                        word_quoted(out_file_option(folder, PROFILE_PREFIX, arena), arena));
}

int callgrind_init(struct callgrind *callgrind, const struct callgrind_scope *scope, const char *folder,
                   struct arena *arena, struct error *err)
{
    /* The C library's other ways to start a process, such as system and posix_spawn, call these. */
    static const char *const forks_and_execs[] = {"fork",   "_Fork",    "vfork",  "clone",
                                                  "execve", "execveat", "fexecve"};
    struct words words = {0};
    WORDS_ADD(&words, arena, "valgrind", out_file_option(folder, "shell.%p", arena), "--tool=callgrind",
              "--quiet", "--vgdb=no", "--trace-children=yes", "--compress-strings=no", "--compress-pos=no",
              "--command-line-only=yes");
    for (size_t i = 0; i < COUNT_OF(forks_and_execs); i++)
        words_add(&words, arena, arena_format(arena, "--dump-before=%s", forks_and_execs[i]));
    /* So that a child leaves a part even if it is killed, and cannot go uncounted. */
    WORDS_ADD(&words, arena, "--dump-after=fork", "--dump-after=_Fork");
    for (char **function = scope->functions; *function; function++)
        words_add(&words, arena, arena_format(arena, "--toggle-collect=%s", *function));

    /* In memory, since the folder may be mounted noexec. */
    int script = memfd_create("relaunch", MFD_CLOEXEC);
    if (script < 0)
        return error_set(err, PARITY_EIO, "cannot prepare valgrind: %s", strerror(errno));
    *callgrind =
        (struct callgrind){scope, folder, words.items,
                           arena_format(arena, "VALGRIND_LAUNCHER=/proc/%d/fd/%d", getpid(), script), script};
    const char *text = relaunch_script(folder, arena);
    if (!write_all(script, text, strlen(text), err))
        return PARITY_OK;
    callgrind_finish(callgrind);
    return error_prefix(err, "cannot prepare valgrind");
}

void callgrind_finish(struct callgrind *callgrind)
{
    close(callgrind->script);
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

/* callgrind lists the deeper levels of a recursion as NAME'2. NULL for a name that is not UTF-8. */
static json_t *count_of_function(json_t *functions, const char *name)
{
    const char *quote = strrchr(name, '\'');
    size_t length = quote && isdigit((unsigned char)quote[1]) ? (size_t)(quote - name) : strlen(name);
    char key[LONGEST_NAME + 1];
    copy_text(key, MIN(length + 1, sizeof key), name);
    if (!json_object_get(functions, key))
        json_object_set_new(functions, key, json_integer(0));
    return json_object_get(functions, key);
}

static void add_cost(struct tally *tally, json_t *function, uint64_t cost)
{
    tally->count.total += cost;
    json_integer_set(function, json_integer_value(function) + (json_int_t)cost);
}

static enum occasion add_profile(struct tally *tally, FILE *file)
{
    char *line = NULL;
    json_t *function = NULL;
    enum occasion occasion = AT_EXIT;
    bool counted = !tally->scope->objects[0], callee_cost = false, whole = false;
    for (size_t capacity = 0; !whole && occasion != OF_A_SHELL && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        const char *rest;
        if ((rest = after(line, "fn=")))
            function = count_of_function(tally->count.functions, rest);
        if (isdigit((unsigned char)line[0]) && counted && !callee_cost)
            add_cost(tally, function, strtoull(line + strcspn(line, " "), NULL, 10));
        else if ((rest = after(line, "ob=")))
            counted = note_matches(tally->scope->objects, tally->object_seen, basename(rest));
        else if ((rest = after(line, "fn=")))
            note_matches(tally->scope->functions, tally->function_seen, rest);
        else if ((rest = after(line, "cmd:")) && after(rest + strspn(rest, " "), "/bin/sh -c "))
            occasion = OF_A_SHELL;
        else if ((rest = after(line, "desc: Trigger: --dump-before=")))
            occasion = strstr(rest, "exec") ? AT_EXEC : AT_FORK;
        else if (after(line, "desc: Trigger: --dump-after="))
            occasion = AFTER_FORK;
        else
            whole = after(line, "totals:") != NULL;
        callee_cost = after(line, "calls=") != NULL;
    }
    free(line);
    return whole || occasion == OF_A_SHELL ? occasion : UNFINISHED;
}

static struct profile read_profile(struct tally *tally, const char *path)
{
    struct profile profile = {path};
    char *rest = basename(path) + strlen(PROFILE_PREFIX);
    unsigned *const numbers[] = {&profile.first, &profile.image, &profile.process};
    for (size_t i = 0; i < COUNT_OF(numbers) && *rest; i++)
        *numbers[i] = (unsigned)strtoul(rest + (i > 0), &rest, 10);
    profile.is_part = *rest != '\0';
    FILE *file = fopen(path, "re");
    if (file) {
        profile.occasion = add_profile(tally, file);
        fclose(file);
    }
    return profile;
}

/* Refuses a total that lacks some of an image's instructions, or has some twice. A process's parts follow its
 * own file, which an exec leaves empty. */
static int check_image(struct tally *tally, const struct profile *profiles, size_t count, struct error *err)
{
    size_t forks = 0, children = 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile *own = &profiles[i], *last = own;
        if (own->occasion == OF_A_SHELL)
            return PARITY_OK;
        forks += own->occasion == AT_FORK;
        while (!own->is_part && last + 1 < profiles + count && last[1].is_part)
            last++;
        if (own->occasion == UNFINISHED && last->occasion != AT_EXEC && last->occasion != OF_A_SHELL)
            return error_set(
                err, PARITY_EFORMAT,
                "%s is unfinished: was one of the command's processes killed, or did a stripped, "
                "static program exec another?",
                own->path);
        bool is_child = !own->is_part && own->process != own->first;
        children += is_child;
        tally->count.forks_or_execs |= own->occasion == (is_child ? AT_EXIT : UNFINISHED);
    }
    if (children > forks)
        return error_set(err, PARITY_EFORMAT,
                         "a program forked unseen, so its instructions would count twice: is it stripped and "
                         "static, or does it bypass the C library?");
    return PARITY_OK;
}

static int is_profile(const struct dirent *entry)
{
    return after(entry->d_name, PROFILE_PREFIX) != NULL;
}

static int add_profiles(struct tally *tally, const char *folder, struct arena *arena, struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_profile, versionsort);
    if (count < 0)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", folder, strerror(errno));
    struct profile *profiles = arena_allocate(arena, (size_t)count * sizeof *profiles);
    for (int i = 0; i < count; i++) {
        profiles[i] = read_profile(tally, arena_format(arena, "%s/%s", folder, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    for (struct profile *start = profiles, *end = start; start < profiles + count; start = end) {
        while (end < profiles + count && end->first == start->first && end->image == start->image)
            end++;
        if (check_image(tally, start, (size_t)(end - start), err))
            return err->code;
    }
    return PARITY_OK;
}

int callgrind_count(const struct callgrind *callgrind, struct arena *arena, struct instruction_count *count,
                    struct error *err)
{
    const struct callgrind_scope *scope = callgrind->scope;
    struct tally tally = {scope,
                          arena_allocate(arena, count_words(scope->functions) * sizeof(bool)),
                          arena_allocate(arena, count_words(scope->objects) * sizeof(bool)),
                          {.functions = count->functions}};
    if (add_profiles(&tally, callgrind->folder, arena, err))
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
    if (tally.count.total == 0)
        return error_set(err, PARITY_EINVAL, "no instructions were counted: the command ran only the shell");
    *count = tally.count;
    return PARITY_OK;
}
