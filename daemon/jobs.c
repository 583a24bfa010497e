#include "daemon/jobs.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/state_directory.h"

int job_table_init(struct job_table *table, struct error *err)
{
    /* Starting from the clock keeps a watcher's token from meaning something else after a restart. */
    *table = (struct job_table){calloc(LIMIT_JOBS, sizeof(struct job *)), 0, (uint64_t)(clock_wall() * 1e6)};
    return table->items ? PARITY_OK : error_no_memory(err);
}

void job_table_finish(struct job_table *table)
{
    for (size_t i = 0; i < table->count; i++) {
        accumulator_destroy(table->items[i]->accumulator);
        free(table->items[i]);
    }
    free(table->items);
}

size_t job_place_after(const struct job_table *table, const char *name)
{
    size_t first = 0;
    for (size_t count = table->count; count > 0;) {
        size_t half = count / 2;
        bool later = strcmp(table->items[first + half]->status.job, name) <= 0;
        first += later ? half + 1 : 0;
        count = later ? count - half - 1 : half;
    }
    return first;
}

static struct job *entry_for(const struct job_table *table, const char *name)
{
    size_t after = job_place_after(table, name);
    return after > 0 && strcmp(table->items[after - 1]->status.job, name) == 0 ? table->items[after - 1]
                                                                               : NULL;
}

struct job *job_find(const struct job_table *table, const char *name)
{
    struct job *job = entry_for(table, name);
    return job && job->exists ? job : NULL;
}

uint64_t jobs_basis(const struct job_table *table, const char *test, const char *ref)
{
    const struct job *job = job_find(table, test), *other = job_find(table, ref);
    return (job ? job->identity : 0) + 2 * (other ? other->identity : 0);
}

int job_missing(const char *name, struct error *err)
{
    return error_set(err, PARITY_ENOJOB, "unknown job '%s'; 'parityctl status' lists the jobs", name);
}

static int add_entry(struct job_table *table, const char *name, struct job **added, struct error *err)
{
    if (table->count == LIMIT_JOBS)
        return error_set(err, PARITY_ELIMIT, "cannot create job '%s': the limit is %u jobs; drop some", name,
                         LIMIT_JOBS);
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return error_no_memory(err);
    copy_text(job->status.job, sizeof job->status.job, name);
    for (size_t lane = 0; lane < LANE_COUNT; lane++)
        TAILQ_INIT(&job->lanes[lane]);
    size_t place = job_place_after(table, name);
    memmove(table->items + place + 1, table->items + place, (table->count++ - place) * sizeof(struct job *));
    *added = table->items[place] = job;
    return PARITY_OK;
}

int job_hold(struct server *server, const char *name, bool may_create, struct job **job, struct error *err)
{
    *job = entry_for(&server->jobs, name);
    if (!*job && !may_create)
        return job_missing(name, err);
    if (!*job && add_entry(&server->jobs, name, job, err))
        return err->code;
    (*job)->holds++;
    return PARITY_OK;
}

void job_release(struct server *server, struct job *job)
{
    if (--job->holds > 0)
        return;
    if (job->temporary && !job->owner)
        job_end(server, job);
    if (job->exists)
        return;
    struct job_table *table = &server->jobs;
    size_t after = job_place_after(table, job->status.job);
    memmove(table->items + after - 1, table->items + after, (table->count-- - after) * sizeof(struct job *));
    free(job);
}

static int adopt(struct server *server, const struct stored_job *stored, struct error *err)
{
    struct job *job;
    if (job_hold(server, stored->status.job, true, &job, err))
        return err->code;
    job->status = stored->status;
    job->identity = stored->identity;
    job->nonfinite_saved = stored->status.nonfinite > 0;
    job->exists = true;
    job->bytes = stored->bytes;
    job->revision = job->saved_revision = ++server->jobs.revision;
    job_release(server, job);
    return PARITY_OK;
}

int jobs_adopt_stored(struct server *server, struct error *err)
{
    return state_directory_scan(server, adopt, err);
}

static void charge(struct server *server, struct job *job, size_t bytes)
{
    server->memory.used += bytes - job->charged;
    job->charged = bytes;
}

void job_refresh(struct server *server, struct job *job, bool changed)
{
    job->used_at = server_now(server);
    if (job->set_aside)
        job_end(server, job);
    if (!job->accumulator)
        return;
    job->evicted = false;
    job->bytes = accumulator_bytes(job->accumulator);
    charge(server, job, job->bytes);
    if (!changed)
        return;
    parity_status status;
    accumulator_status(job->accumulator, &status);
    memcpy(status.job, job->status.job, sizeof status.job);
    status.reloads = job->status.reloads;
    job->status = status;
    job->identity = accumulator_identity(job->accumulator);
    if (!job->exists || job->revision == job->saved_revision)
        job->unsaved_since = job->used_at;
    job->exists = true;
    job->revision = ++server->jobs.revision;
}

void job_note_use(struct job *job)
{
    if (!job || !job->evicted)
        return;
    job->evicted = false;
    uint64_t reloads = ++job->status.reloads;
    if ((reloads & (reloads - 1)) == 0) /* the 1st, 2nd, 4th, 8th... */
        log_line("job '%s' (%.1f MiB) was evicted to disk and read back %" PRIu64
                 " time%s: the jobs in use do not fit in memory together; raise --memory-limit",
                 job->status.job, (double)job->bytes / (1 << 20), reloads, reloads == 1 ? "" : "s");
}

static void unload(struct server *server, struct job *job)
{
    accumulator_destroy(job->accumulator);
    job->accumulator = NULL;
    charge(server, job, 0);
}

void job_evict(struct server *server, struct job *job)
{
    unload(server, job);
    job->evicted = true;
}

void job_end(struct server *server, struct job *job)
{
    unload(server, job);
    job->status.reloads = 0;
    job->exists = job->temporary = job->set_aside = job->evicted = job->nonfinite_saved = false;
    job->retry_at = 0;
    server_wake(server);
}

void jobs_end_temporary(struct server *server, const void *owner)
{
    for (size_t i = server->jobs.count; i-- > 0;) {
        struct job *job = server->jobs.items[i];
        if (job->temporary && job->owner == owner) {
            job->owner = NULL;
            job->holds++;
            job_release(server, job);
        }
    }
}

bool job_is_unsaved(const struct server *server, const struct job *job)
{
    return server->config.state_dir && job->exists && !job->temporary && job->revision != job->saved_revision;
}

parity_status job_status(const struct job *job)
{
    parity_status status = job->status;
    double idle = clock_wall() - status.last_push;
    status.idle_seconds = idle < 0 ? 0 : idle;
    return status;
}
