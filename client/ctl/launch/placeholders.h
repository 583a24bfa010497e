/* What a command is told: {scene} in its line, or $PARITY_SCENE in the environment. */
#ifndef PARITY_LAUNCH_PLACEHOLDERS_H
#define PARITY_LAUNCH_PLACEHOLDERS_H

#include "base/error.h"
#include "client/ctl/launch/arena.h"

enum placeholder {
    PLACE_NAME,
    PLACE_SCENE,
    PLACE_STEM,
    PLACE_WARMUP,
    PLACE_SEED,
    PLACE_BATCH,
    PLACE_OUTPUT,
    PLACE_JOB,
    PLACE_SOCKET,
    PLACEHOLDERS,
};

struct placeholders {
    const char *values[PLACEHOLDERS]; /* NULL: it has no value here */
};

/* Such as "{scene}" and "PARITY_SCENE". */
const char *placeholder_word(enum placeholder which);
const char *placeholder_variable(enum placeholder which);
/* PLACEHOLDERS if text starts with none. */
enum placeholder placeholder_at(const char *text);
/* An error if it has no value here. */
int placeholder_require(const struct placeholders *known, enum placeholder which, struct error *err);

/* Puts the values into a path. */
int placeholders_fill(const struct placeholders *known, const char *path, struct arena *arena,
                      const char **filled, struct error *err);

/* This process's environment, with those variables set and the rest of them unset. */
char **placeholders_environment(const struct placeholders *known, struct arena *arena);

#endif
