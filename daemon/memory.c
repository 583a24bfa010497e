#include "daemon/memory.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"
#include "daemon/server.h"

#define PAGE_BYTES 4096
#define IDLE_BUFFER_SECONDS 10
#define STARVATION_STALLS 2 /* stall timeouts: time for a stalled peer to lose what it holds */

static void free_idle_before(struct server *server, double time)
{
    for (struct buffer **place = &server->memory.idle, *buffer; (buffer = *place);) {
        if (buffer->idle_since >= time) {
            place = &buffer->next_idle;
            continue;
        }
        *place = buffer->next_idle;
        server->memory.used -= buffer->bytes;
        pages_free(buffer->memory, buffer->bytes);
        free(buffer);
    }
}

void buffers_trim(struct server *server)
{
    free_idle_before(server, server_now(server) - IDLE_BUFFER_SECONDS);
}

void buffers_free_idle(struct server *server)
{
    free_idle_before(server, INFINITY);
}

bool memory_fits(const struct server *server, size_t bytes)
{
    return bytes == 0 || server->memory.used + bytes <= server->config.memory_limit;
}

void memory_charge(struct server *server, size_t bytes)
{
    server->memory.used += bytes;
}

void memory_release(struct server *server, size_t bytes)
{
    server->memory.used -= bytes;
}

bool memory_may_wait(const struct server *server, double *since)
{
    if (*since == 0)
        *since = server_now(server);
    return server_now(server) - *since <= STARVATION_STALLS * server->config.stall_seconds;
}

int memory_refusal(const struct server *server, size_t bytes, struct error *err)
{
    size_t limit = server->config.memory_limit;
    return error_set(
        err, PARITY_ENOMEM, "this takes %.1f MiB, and parityd's memory limit of %.1f MiB %s --memory-limit",
        ldexp((double)bytes, -20), ldexp((double)limit, -20),
        bytes > limit ? "is less; raise"
                      : "is taken by transfers, or by jobs that cannot leave memory; drop some, or raise");
}

size_t buffer_bytes(size_t bytes)
{
    return divide_up(bytes, PAGE_BYTES) * PAGE_BYTES;
}

struct buffer *buffer_reuse(struct server *server, size_t bytes)
{
    for (struct buffer **place = &server->memory.idle, *buffer; (buffer = *place);
         place = &buffer->next_idle) {
        if (buffer->bytes == bytes) {
            *place = buffer->next_idle;
            return buffer;
        }
    }
    return NULL;
}

struct buffer *buffer_allocate(struct server *server, size_t bytes)
{
    struct buffer *buffer = malloc(sizeof *buffer);
    if (buffer && (buffer->memory = pages_allocate(bytes))) {
        buffer->bytes = bytes;
        return buffer;
    }
    free(buffer);
    memory_release(server, bytes);
    return NULL;
}

void buffer_give(struct server *server, struct buffer *buffer)
{
    if (!buffer)
        return;
    buffer->idle_since = server_now(server);
    buffer->next_idle = server->memory.idle;
    server->memory.idle = buffer;
    server_wake(server);
}
