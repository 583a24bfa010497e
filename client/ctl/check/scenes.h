/* The files that a section's glob finds. */
#ifndef PARITY_CHECK_SCENES_H
#define PARITY_CHECK_SCENES_H

#include "base/error.h"
#include "client/ctl/launch/arena.h"

struct scene {
    const char *path; /* never starts with a dash, which a command would take for an option */
    const char *stem; /* the path below the pattern's fixed folders, less its extension */
};

/* In natural order. Finding none is an error, and so is a folder that cannot be read. */
int scenes_find(const char *pattern, struct arena *arena, struct scene **scenes, size_t *count,
                struct error *err);

#endif
