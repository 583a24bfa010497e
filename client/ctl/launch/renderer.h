/* One side of a question as a command that is run once for each batch: its seeds, and the gathering of what
 * it writes.
 *
 * Its batches come from a source named run-SERIES-LANE-IDENTITY, whose sequence is the number of the next
 * one. So a state file says which seeds it has used up, and which command made it. */
#ifndef PARITY_LAUNCH_RENDERER_H
#define PARITY_LAUNCH_RENDERER_H

#include "client/ctl/file_batches.h"
#include "client/ctl/launch/batch.h"
#include "client/ctl/sides.h"

struct renderer {
    struct launch model; /* of each batch's; its line is NULL if this side is not rendered */
    bool is_reference;
    bool renders_once; /* a finished picture */
    uint32_t series, lane;
    char source[LIMIT_SOURCE_NAME + 1];
    uint32_t next;     /* the number of the next batch to start */
    uint64_t gathered; /* by this renderer, beside any that its side had before */
    double slowest;    /* of those, in seconds */
    bool is_noisy;     /* its first two differ in so many pixels that none can repeat by chance */

    struct sides *sides;
    const struct side_settings *settings;
    char *path; /* where each picture is moved to be read, so that notes on them stand once */
    struct file_set set;
    struct reading reading;
};

/* Needs its model, is_reference, sides and settings. Its side may hold batches already, which must be of the
 * same command: else the error is PARITY_EMISMATCH. */
int renderer_prepare(struct renderer *renderer, uint32_t series, char *path, struct error *err);
void renderer_finish(struct renderer *renderer);

struct batch *renderer_next_batch(struct renderer *renderer);
/* Adds a batch's picture to the side. PARITY_EEXIST says that the command ignores its seed. */
int renderer_gather(struct renderer *renderer, const struct batch *batch, struct error *err);

#endif
