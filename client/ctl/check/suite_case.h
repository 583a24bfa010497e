/* One case of a suite, as its keys describe it. */
#ifndef PARITY_CHECK_SUITE_CASE_H
#define PARITY_CHECK_SUITE_CASE_H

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
    bool read_only;      /* the stored file is the user's own, which --update leaves alone */
    bool beside_batches; /* the suite has a compare or furnace case */
    bool shares_output;  /* with another case, so the two cannot run at once */
};

/* What its paths may use, and what its commands may. The second lacks what only a run can know. */
struct placeholders case_names(const struct suite_case *item);
struct placeholders case_placeholders(const struct suite_case *item, struct arena *arena);

#endif
