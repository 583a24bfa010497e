/* Slurm, through sbatch, squeue and scancel. */
#ifndef PARITY_FARM_SLURM_H
#define PARITY_FARM_SLURM_H

#include <stdbool.h>

#include "base/error.h"
#include "base/stated_limits.h"
#include "client/ctl/launch/words.h"

/* Slurm's default MaxArraySize allows no task index past 1000, so a larger farm is several arrays. */
#define ARRAY_TASKS 1000u
#define SLURM_JOBS_MAX (LIMIT_SHARDS / ARRAY_TASKS + 1)

/* A job's id means something only on its own cluster, so a farm keeps to one. */
struct slurm_jobs {
    uint32_t ids[SLURM_JOBS_MAX]; /* the arrays, then the merge */
    size_t count;
    char cluster[256];   /* empty: this host's own */
    uint32_t next_shard; /* none from here on is submitted yet */
    bool has_merge;
};

/* The one that the environment gives all of Slurm's tools; else "". */
const char *slurm_default_cluster(void);
/* Such as "12 13 on cluster north". */
const char *slurm_jobs_text(const struct slurm_jobs *jobs, struct arena *arena);

/* Adds the option that takes a Slurm command to the jobs' cluster, if they need one. */
void slurm_add_cluster(struct words *command, const struct slurm_jobs *jobs, struct arena *arena);

/* Runs an sbatch --parsable command, and adds its job. PARITY_ELIMIT: the queue is full for now. */
int slurm_submit(char *const *command, struct slurm_jobs *jobs, struct error *err);

struct slurm_queue {
    uint32_t waiting, running; /* array tasks */
    bool merge_queued, merge_running;
    bool holds[SLURM_JOBS_MAX]; /* each of the jobs, in part at least */
    char reason[64];            /* why a task waits */
};

int slurm_look(const struct slurm_jobs *jobs, struct slurm_queue *queue, struct error *err);
bool slurm_queue_is_empty(const struct slurm_queue *queue);
int slurm_cancel(const struct slurm_jobs *jobs, struct error *err);
/* The same, for the user to type. */
const char *slurm_cancel_line(const struct slurm_jobs *jobs, struct arena *arena);

#endif
