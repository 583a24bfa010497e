#include "daemon/memory.h"

#include <math.h>
#include <stdlib.h>

#include "base/pages.h"
#include "daemon/checkpoint.h"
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

static bool is_idler(const struct job *job, const struct job *other)
{
    return (job->holds == 0) != (other->holds == 0) ? job->holds == 0 : job->used_at < other->used_at;
}

static bool can_leave(const struct server *server, const struct job *job)
{
    return server->config.state_dir && !job->temporary && job->retry_at == 0;
}

/* The least recently used job that can go to disk, or is there already. */
static struct job *idlest_job(const struct server *server)
{
    struct job *idlest = NULL;
    for (size_t i = 0; i < server->jobs.count; i++) {
        struct job *job = server->jobs.items[i];
        if (job->charged > 0 && job_is_at_rest(job) && can_leave(server, job) &&
            (!idlest || is_idler(job, idlest)))
            idlest = job;
    }
    return idlest;
}

/* Otherwise a request that waits for other memory would send each job to disk after each of its pushes. */
static bool would_fit_without_jobs(const struct server *server, size_t bytes)
{
    size_t staying = server->memory.used;
    for (size_t i = 0; i < server->jobs.count; i++)
        staying -= can_leave(server, server->jobs.items[i]) ? server->jobs.items[i]->charged : 0;
    return staying + bytes <= server->config.memory_limit;
}

static bool fits(const struct server *server, size_t bytes)
{
    return bytes == 0 || server->memory.used + bytes <= server->config.memory_limit;
}

bool memory_reserve(struct server *server, size_t bytes)
{
    if (!fits(server, bytes))
        buffers_free_idle(server);
    while (!fits(server, bytes)) {
        struct job *job = would_fit_without_jobs(server, bytes) ? idlest_job(server) : NULL;
        if (!job)
            return false;
        if (job_is_unsaved(server, job)) {
            checkpoint_to_make_room(server, job);
            return false;
        }
        job_evict(server, job);
    }
    server->memory.used += bytes;
    return true;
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

struct buffer *buffer_take(struct server *server, size_t bytes)
{
    bytes = divide_up(bytes, PAGE_BYTES) * PAGE_BYTES;
    for (struct buffer **place = &server->memory.idle, *buffer; (buffer = *place);
         place = &buffer->next_idle) {
        if (buffer->bytes == bytes) {
            *place = buffer->next_idle;
            return buffer;
        }
    }
    if (!memory_reserve(server, bytes))
        return NULL;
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
