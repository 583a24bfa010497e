/* The memory budget. Jobs, payloads, replies and workspaces are all charged to it before they are allocated.
 */
#ifndef PARITY_DAEMON_MEMORY_H
#define PARITY_DAEMON_MEMORY_H

#include <stdbool.h>

#include "base/error.h"

struct server;

/* Recycled, so that a steady stream of pushes allocates nothing. */
struct buffer {
    struct buffer *next_idle;
    void *memory;
    size_t bytes;
    double idle_since;
};

struct memory {
    size_t used;     /* all that is charged */
    size_t incoming; /* the part of it that holds requests' payloads */
    size_t shared;   /* clients' own memory that is mapped here; capped apart */
    struct buffer *idle;
};

/* Charges the bytes if they fit, freeing idle buffers and unloading idle jobs as needed. If not, it may have
 * started a checkpoint that will make room. */
bool memory_reserve(struct server *server, size_t bytes);
void memory_release(struct server *server, size_t bytes);
/* False once a request has waited for memory too long. *since starts as 0. */
bool memory_may_wait(const struct server *server, double *since);
int memory_refusal(const struct server *server, size_t bytes, struct error *err);

/* NULL if there is no room now. */
struct buffer *buffer_take(struct server *server, size_t bytes);
void buffer_give(struct server *server, struct buffer *buffer); /* NULL is fine */
/* Frees those that have been idle for some seconds, or all idle ones. */
void buffers_trim(struct server *server);
void buffers_free_idle(struct server *server);

#endif
