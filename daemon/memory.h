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
    size_t moving;   /* buffers on their way in or out, which must soon arrive or time out */
    struct buffer *idle;
};

bool memory_fits(const struct server *server, size_t bytes);
void memory_charge(struct server *server, size_t bytes);
void memory_release(struct server *server, size_t bytes);
/* False once a request has waited for memory too long. *since starts as 0. */
bool memory_may_wait(const struct server *server, double *since);
int memory_refusal(const struct server *server, size_t bytes, struct error *err);

/* The steps of buffer_take (tasks.h): the size of a buffer for that many bytes, an idle one of that size, and
 * a new one, which must have been charged. The last releases the charge if it fails. Both may return NULL. */
size_t buffer_bytes(size_t bytes);
struct buffer *buffer_reuse(struct server *server, size_t bytes);
struct buffer *buffer_allocate(struct server *server, size_t bytes);
void buffer_give(struct server *server, struct buffer *buffer); /* NULL is fine */
/* Frees those that have been idle for some seconds, or all idle ones. */
void buffers_trim(struct server *server);
void buffers_free_idle(struct server *server);

#endif
