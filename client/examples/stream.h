#ifndef TRACER_STREAM_H
#define TRACER_STREAM_H

#include "render.h"

enum push_shape {
    PUSH_FRAMES,
    PUSH_TILES,
    PUSH_FILM,
};

struct stream {
    const char *socket; /* NULL: $PARITY_SOCKET, else the user's own daemon */
    const char *job;
    enum push_shape shape;
    uint64_t first_batch;
    uint64_t warmup, batches; /* so many are dropped, then so many count */
    bool paired;
    bool until_decided;
    const char *ref; /* NULL: the question is whether the picture is `expected` all over */
    double expected;
};

/* Renders into frame, batch after batch, and sends each to parityd. Prints why if it returns false. */
bool stream_to_parity(const struct stream *stream, const struct render *render, float *frame);

#endif
