/* One run of a command that renders one picture, in a folder of its own. */
#ifndef PARITY_LAUNCH_BATCH_H
#define PARITY_LAUNCH_BATCH_H

#include "client/ctl/launch/launch.h"

struct batch {
    struct arena arena; /* owns it */
    struct launch launch;
    uint32_t number, seed;
    const char *folder;
    double started, seconds; /* on the wall clock */
    const char *picture;     /* what it wrote, once it has ended well */
    struct error err;        /* else why not */

    /* For the queue that it stands in. */
    struct batch *next;
    struct renderer *renderer;
    bool ends_round;
};

/* `model` is the launch, but for its seed, number and output, which is to be FOLDER/FILE_NAME. */
struct batch *batch_create(const struct launch *model, uint32_t number, uint32_t seed, const char *folder,
                           const char *file_name);
/* Stops it, and removes its folder. */
void batch_destroy(struct batch *batch);

/* A failure of either goes to batch->err. */
void batch_start(struct batch *batch);
/* Returns whether it is still running. */
bool batch_poll(struct batch *batch);
/* Stops a command that has run for too long. */
void batch_give_up(struct batch *batch, const char *advice);

#endif
