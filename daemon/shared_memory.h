/* Buffers that a client has passed as sealed memfds. */
#ifndef PARITY_DAEMON_SHARED_MEMORY_H
#define PARITY_DAEMON_SHARED_MEMORY_H

#include "daemon/server.h"

struct shared_buffer {
    const void *memory; /* NULL for none; the client can still write to it */
    size_t bytes;
};

/* Replaces what the buffer held, even on failure. fd stays the caller's. */
int shared_buffer_map(struct server *server, struct shared_buffer *buffer, int fd, struct error *err);
void shared_buffer_unmap(struct server *server, struct shared_buffer *buffer);

#endif
