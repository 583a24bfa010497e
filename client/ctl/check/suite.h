/* A suite file, read into cases. Paths in it are relative to its folder, which must be the current one. */
#ifndef PARITY_CHECK_SUITE_H
#define PARITY_CHECK_SUITE_H

#include <stdbool.h>

#include "client/ctl/launch/placeholders.h"

struct suite_case {
    const char *name, *section;
    const char *scene, *stem; /* NULL unless a glob found it */
    int line;

    const struct gate *gate;
    void *settings; /* the gate's own */
    const char *command;
    const char *output; /* a fixed place where the command writes; else NULL */
    const char *stored; /* its golden, reference or baseline; else NULL */
    const char *skip;   /* the user's reason; else NULL */
    double timeout;     /* seconds */
    uint32_t warmup, seed;
    bool shares_output; /* with another case, so the two cannot run at once */
};

struct suite {
    struct suite_case *cases;
    size_t count;
    struct arena arena; /* owns it all, after a failure too */
};

/* Reads the file whole, and refuses any mistake in it before anything runs. */
int suite_read(const char *path, struct suite *suite, struct error *err);

/* What its paths may use, and what its commands may. The second lacks what only a run can know. */
struct placeholders case_names(const struct suite_case *item);
struct placeholders case_placeholders(const struct suite_case *item, struct arena *arena);

#endif
