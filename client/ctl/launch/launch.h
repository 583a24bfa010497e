/* One run of a user's command line, with its placeholders filled. */
#ifndef PARITY_LAUNCH_LAUNCH_H
#define PARITY_LAUNCH_LAUNCH_H

#include "client/ctl/launch/files.h"
#include "client/ctl/launch/placeholders.h"
#include "client/ctl/launch/process.h"

struct launch {
    const char *key, *line;    /* what messages call it, such as "command", and its text */
    struct placeholders known; /* with an output */
    char **launcher;           /* words to put before the shell; may be NULL */
    char *variable;            /* NAME=VALUE for the launcher; may be NULL */
    bool keeps_stdout;         /* in its output file */
    struct snapshot before;    /* of its output */
    struct process process;
};

/* After success, launch_finish must follow. */
int launch_start(struct launch *launch, struct arena *arena, struct error *err);
/* Its line with the values in place, to paste into a shell. */
const char *launch_as_typed(const struct launch *launch, struct arena *arena);
/* False for NULL. */
bool launch_is_running(const struct launch *launch);
/* Stops it. The error is that it had ended by itself, but badly. */
int launch_finish(struct launch *launch, struct error *err);
/* PARITY_EFORMAT if the command left this file of its output as it was. */
int launch_check_fresh(const struct launch *launch, const char *path, struct error *err);

#endif
