#include "client/ctl/run/kept.h"

#include <string.h>

#include "client/ctl/launch/files.h"
#include "store/state.h"

static uint64_t batches_in(const struct accumulator *side)
{
    return side ? side->weights.count + side->incidents.nonfinite : 0;
}

/* As make would see it. Batches from before and after a change would be judged as one renderer's. */
static const char *find_newer_file(const char *command, const char *state, struct arena *arena)
{
    char *rest = arena_format(arena, "%s", command), *first = rest;
    for (const char *word; (word = strsep(&rest, " \t\n;&|()<>='\""));) {
        const char *path = is_missing(word) && word[0] ? find_program(word, arena) : word;
        const char *before = command + (word - first);
        while (before > command && before[-1] == ' ')
            before--;
        bool is_log = before > command && before[-1] == '>';
        struct stat status;
        if (!is_log && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            changed_at(path) > changed_at(state))
            return path;
    }
    return NULL;
}

int kept_load(struct kept *kept, const char *command, struct sides *sides, struct arena *arena,
              struct error *err)
{
    const char *path = kept->path;
    if (!path)
        return PARITY_OK;
    if (check_state_output(path, err) || check_writable(path, err))
        return err->code;
    if (is_missing(path))
        return PARITY_OK;
    if (sides_read_stored(sides, path, NULL, kept->side, err) || check_takes_samples(path, *kept->side, err))
        return err->code;
    kept->saved = batches_in(*kept->side);
    const char *newer = find_newer_file(command, path, arena);
    if (!newer)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH,
                     "%s has changed since %s was rendered; remove that file to start afresh, or touch it if "
                     "the change cannot affect the picture",
                     newer, path);
}

int kept_save(struct kept *kept, struct error *err)
{
    if (!kept->path || batches_in(*kept->side) == kept->saved)
        return PARITY_OK;
    if (state_write_path(*kept->side, kept->path, err))
        return err->code;
    kept->saved = batches_in(*kept->side);
    return PARITY_OK;
}
