/* What a case tells its command: {scene} in the suite file, or $PARITY_SCENE in the environment. */
#ifndef PARITY_CHECK_PLACEHOLDERS_H
#define PARITY_CHECK_PLACEHOLDERS_H

#include "base/error.h"
#include "client/ctl/check/arena.h"

enum placeholder {
    PLACE_NAME,
    PLACE_SCENE,
    PLACE_STEM,
    PLACE_WARMUP,
    PLACE_SEED,
    PLACE_OUTPUT,
    PLACE_JOB,
    PLACE_SOCKET,
    PLACEHOLDERS,
};

struct placeholders {
    const char *values[PLACEHOLDERS]; /* NULL: it has no value here */
};

/* Puts the values into a path. */
int placeholders_fill(const struct placeholders *known, const char *path, struct arena *arena,
                      const char **filled, struct error *err);

/* Turns each placeholder into a quoted reference to its variable. No value ever becomes part of the
 * script, so no file's name can be taken for shell syntax. */
int placeholders_script(const struct placeholders *known, const char *command, struct arena *arena,
                        const char **script, struct error *err);

/* This process's environment, with those variables set and the rest of them unset. */
char **placeholders_environment(const struct placeholders *known, struct arena *arena);

#endif
