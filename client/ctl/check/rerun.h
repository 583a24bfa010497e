/* The commands that run one case again, from any folder. */
#ifndef PARITY_CHECK_RERUN_H
#define PARITY_CHECK_RERUN_H

#include "client/ctl/check/case_run.h"

/* What of the command line bears on one case. Its paths are absolute. */
struct invocation {
    const char *program, *suite;
    double timeout;   /* 0 unless it was given */
    const char *seed; /* NULL unless it was given */
};

/* Fills in a concluded case's `rerun` and `accept`. */
void rerun_describe(const struct invocation *invocation, struct case_run *run);

#endif
