/* The few buffers that pushes travel in. Each is a sealed memfd, passed to the daemon once and reused: a
 * fresh one for each frame would be slower than the socket. */
#ifndef PARITY_LIB_BUFFERS_H
#define PARITY_LIB_BUFFERS_H

#include <stdbool.h>

#include "base/error.h"

struct buffer {
    void *memory;
    size_t bytes;
    int fd;        /* -1 for private memory */
    bool shared;   /* the daemon has it mapped, on this connection */
    bool busy;     /* the daemon has yet to read it */
    bool detached; /* it was shared once, and is better made anew */
};

/* Makes it at least that large. Its contents may go. */
int buffer_prepare(struct buffer *buffer, size_t bytes, bool to_share, struct error *err);
void buffer_finish(struct buffer *buffer);
/* Keeps its address and contents, but nobody else sees what is written from now on. Async-signal-safe. */
void buffer_detach(struct buffer *buffer);

#endif
