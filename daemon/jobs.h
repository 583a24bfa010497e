/* The jobs, in memory or only on disk. */
#ifndef PARITY_DAEMON_JOBS_H
#define PARITY_DAEMON_JOBS_H

#include <sys/queue.h>

#include "stats/accumulator.h"

struct server;

/* Tasks take turns in a lane. Syncing a checkpoint holds only the disk lane, so pushes go on meanwhile. */
enum lane {
    LANE_DATA,
    LANE_DISK,
    LANE_COUNT
};

struct job {
    /* A copy, so that the loop can answer while a worker has the accumulator. It holds the name. */
    parity_status status;
    /* For the task at the head of the data lane, or the loop while that is not running. NULL if the job is
     * only on disk. */
    struct accumulator *accumulator;
    bool set_aside; /* its file was found damaged; held as the accumulator is */
    bool exists;    /* false while its first push or its load is on the way, and once it is dropped */
    bool temporary;
    const void *owner; /* a temporary job's connection, until that ends */

    size_t bytes, charged; /* what it takes in memory, and what it takes now */
    uint64_t identity;     /* its accumulator's */
    uint64_t revision, saved_revision;
    double used_at, unsaved_since;
    double rests_until; /* from paced questions */
    double retry_at;    /* after a failed checkpoint; else 0 */
    bool checkpointing;
    bool nonfinite_saved; /* its file shows that it met NaN or Inf */
    bool evicted;         /* it left memory to make room, and has not been back */

    TAILQ_HEAD(, lane_place) lanes[LANE_COUNT];
    unsigned holds; /* tasks that point to it */
};

struct job_table {
    struct job **items; /* in name order */
    size_t count;
    uint64_t revision;
};

int job_table_init(struct job_table *table, struct error *err);
void job_table_finish(struct job_table *table);
int jobs_adopt_stored(struct server *server, struct error *err);
/* The place of the first job whose name is after `name`. */
size_t job_place_after(const struct job_table *table, const char *name);

/* NULL unless the job exists. */
struct job *job_find(const struct job_table *table, const char *name);
/* Stands for the jobs of a verdict, which holds for as long as this is the same. ref may be "". */
uint64_t jobs_basis(const struct job_table *table, const char *test, const char *ref);
int job_missing(const char *name, struct error *err);
/* Finds or makes an entry, which lasts at least until job_release. */
int job_hold(struct server *server, const char *name, bool may_create, struct job **job, struct error *err);
void job_release(struct server *server, struct job *job);

/* Brings the loop's view up to date with what a task did to the job. */
void job_refresh(struct server *server, struct job *job, bool changed);
/* A task is about to need its pixels. */
void job_note_use(struct job *job);
/* Frees the accumulator; the first keeps the job, whose state must be on disk. */
void job_evict(struct server *server, struct job *job);
void job_end(struct server *server, struct job *job);
void jobs_end_temporary(struct server *server, const void *owner);

bool job_is_unsaved(const struct server *server, const struct job *job);
/* With its idle time. */
parity_status job_status(const struct job *job);

#endif
