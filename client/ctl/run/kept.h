/* A side's batches in a state file, which a later run goes on from. */
#ifndef PARITY_RUN_KEPT_H
#define PARITY_RUN_KEPT_H

#include "client/ctl/launch/arena.h"
#include "client/ctl/sides.h"

struct kept {
    const char *path; /* NULL: nothing is kept */
    struct accumulator **side;
    uint64_t saved; /* batches */
};

/* Reads the file, if it is there. Refuses one that is older than a file which the command names, and a place
 * that cannot be written. */
int kept_load(struct kept *kept, const char *command, struct sides *sides, struct arena *arena,
              struct error *err);
/* Does nothing unless the side has grown. */
int kept_save(struct kept *kept, struct error *err);

#endif
