#include "daemon/eviction.h"

/* No task is using the job or is about to, though some may be waiting for memory or for another job. */
static bool job_is_at_rest(const struct job *job)
{
    for (size_t lane = 0; lane < LANE_COUNT; lane++) {
        const struct lane_place *first = TAILQ_FIRST(&job->lanes[lane]);
        if (first && first->task->state != TASK_QUEUED && first->task->state != TASK_STARVED)
            return false;
    }
    return true;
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

struct job *evict_for(struct server *server, size_t bytes)
{
    if (!memory_fits(server, bytes))
        buffers_free_idle(server);
    while (!memory_fits(server, bytes)) {
        struct job *job = would_fit_without_jobs(server, bytes) ? idlest_job(server) : NULL;
        if (!job || job_is_unsaved(server, job))
            return job;
        job_evict(server, job);
    }
    return NULL;
}
