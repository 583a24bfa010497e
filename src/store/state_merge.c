#include <stdlib.h>
#include <unistd.h>

#include "store/state.h"

struct part {
    const char *path;
    struct state_outline outline;
};

static int by_first_source(const void *a, const void *b)
{
    return strcmp(((const struct part *)a)->outline.first_source,
                  ((const struct part *)b)->outline.first_source);
}

static int peek(struct part *part, const char *path, struct error *err)
{
    struct state_place place;
    part->path = path;
    if (state_open(path, &place, err))
        return err->code;
    int code = state_peek(place, &part->outline, err);
    close(place.fd);
    return code ? error_prefix(err, "%s", path) : PARITY_OK;
}

static int add_part(struct accumulator **merged, const char *path, struct error *err)
{
    struct accumulator *part = NULL;
    if (state_read_path(path, &part, err))
        return err->code;
    if (!*merged) {
        part->sealed = false;
        *merged = part;
        return PARITY_OK;
    }
    int code = accumulator_merge(*merged, part, err);
    accumulator_destroy(part);
    return code ? error_prefix(err, "cannot merge %s", path) : PARITY_OK;
}

int state_merge_paths(const char *const *paths, size_t count, struct accumulator **merged, struct error *err)
{
    struct part *parts = calloc(count, sizeof *parts);
    if (!parts)
        return error_no_memory(err);
    int code = PARITY_OK;
    for (size_t i = 0; !code && i < count; i++)
        code = peek(&parts[i], paths[i], err);
    qsort(parts, count, sizeof *parts, by_first_source);
    *merged = NULL;
    for (size_t i = 0; !code && i < count; i++)
        code = add_part(merged, parts[i].path, err);
    free(parts);
    if (code) {
        accumulator_destroy(*merged);
        *merged = NULL;
    }
    return code;
}
