/* A farm's Slurm jobs: arrays for the missing shards, and a merge that follows them however they end. */
#ifndef PARITY_FARM_SUBMISSION_H
#define PARITY_FARM_SUBMISSION_H

#include "client/ctl/farm/plan.h"
#include "client/ctl/farm/slurm.h"

struct sbatch_options {
    struct words words;
    struct arena *arena;
    const char *cluster_option, *clusters; /* kept apart from the words, and its value; else NULL */
};

/* Adds one to a struct sbatch_options. */
int option_sbatch(const char *text, void *target, struct error *err);

struct submission {
    struct directory *directory;
    const struct plan *plan;
    struct sbatch_options for_shards, for_merge;
    uint32_t at_once; /* 0: as many as Slurm allows */
    bool allow_nonfinite;
    struct survey survey; /* the shards that need no job */
};

/* Refuses options that do not go together. */
int submission_check(const struct submission *submission, struct error *err);
/* What each of the jobs runs. */
int submission_script(const struct submission *submission, const char **script, struct error *err);
/* Submits the first jobs, or cancels those that it did submit. A small farm has no others. */
int submission_begin(const struct submission *submission, struct slurm_jobs *jobs, struct error *err);
/* Submits the next jobs, as far as the queue has room. PARITY_ELIMIT: Slurm's is full for now. */
int submission_continue(const struct submission *submission, struct slurm_jobs *jobs,
                        struct slurm_queue *queue, struct error *err);
/* How many shards are yet to be submitted. */
uint32_t submission_backlog(const struct submission *submission, const struct slurm_jobs *jobs);
/* Every sbatch command, as a line. Touches nothing. */
struct words submission_describe(const struct submission *submission);

#endif
