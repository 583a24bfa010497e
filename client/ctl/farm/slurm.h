/* Slurm, through sbatch, squeue and scancel. */
#ifndef PARITY_FARM_SLURM_H
#define PARITY_FARM_SLURM_H

#include <stdbool.h>

#include "base/error.h"
#include "base/stated_limits.h"
#include "client/ctl/check/words.h"

/* Slurm's default MaxArraySize allows no task index past 1000, so a larger farm is several arrays. */
#define ARRAY_TASKS 1000u
#define SLURM_JOBS_MAX (LIMIT_SHARDS / ARRAY_TASKS + 1)

struct slurm_jobs {
    uint32_t ids[SLURM_JOBS_MAX]; /* the arrays, then the merge */
    size_t count;
};

/* Such as "12,13". */
const char *slurm_job_list(const struct slurm_jobs *jobs, const char *separator, struct arena *arena);

/* Runs an sbatch --parsable command, and adds its job. */
int slurm_submit(char *const *command, struct slurm_jobs *jobs, struct error *err);

struct slurm_queue {
    uint32_t waiting, running; /* array tasks */
    bool merge_queued, merge_running;
    char reason[64]; /* why a task waits */
};

int slurm_look(const struct slurm_jobs *jobs, struct slurm_queue *queue, struct error *err);
bool slurm_queue_is_empty(const struct slurm_queue *queue);
int slurm_cancel(const struct slurm_jobs *jobs, struct error *err);

#endif
