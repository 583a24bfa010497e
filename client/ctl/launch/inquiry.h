/* Asks a question of growing jobs, until there is a verdict. */
#ifndef PARITY_LAUNCH_INQUIRY_H
#define PARITY_LAUNCH_INQUIRY_H

#include "client/ctl/sides.h"

enum news {
    NEWS_NONE,
    NEWS_BATCHES,
    NEWS_END
};

struct inquiry {
    parity_client *client;
    const parity_question *question; /* NULL: it only follows */
    parity_result *result;
    int code; /* of the last time that it asked */
    bool has_result;
    bool decided; /* then the result is the first verdict */

    void *context;
    /* Waits a while. */
    enum news (*await)(void *context);
    /* Follows each wait and its answer. Returns whether to go on, if there is no verdict. */
    bool (*review)(void *context);

    const struct accumulator *expected; /* may be NULL: a furnace's true picture */
    const struct sides *sides; /* may be NULL; else they stand in for the jobs, and no client is needed */
};

/* Asks once, into the result. */
int inquiry_ask(const struct inquiry *inquiry, struct error *err);

/* A job that is missing or too small is no error: it may yet grow. */
int inquiry_follow(struct inquiry *inquiry, struct error *err);

#endif
