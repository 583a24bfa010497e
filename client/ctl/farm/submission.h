/* A farm's Slurm jobs: arrays for the missing shards, and a merge that follows them however they end. */
#ifndef PARITY_FARM_SUBMISSION_H
#define PARITY_FARM_SUBMISSION_H

#include "client/ctl/farm/plan.h"
#include "client/ctl/farm/slurm.h"

struct sbatch_options {
    struct words words;
    struct arena *arena;
};

/* Adds one to a struct sbatch_options. */
int option_sbatch(const char *text, void *target, struct error *err);

struct submission {
    struct directory *directory;
    const struct plan *plan;
    struct sbatch_options for_shards, for_merge;
    uint32_t at_once; /* 0: as many as Slurm allows */
    bool allow_nonfinite;
};

/* What each of the jobs runs. */
int submission_script(const struct submission *submission, const char **script, struct error *err);
/* Submits all of the jobs, or cancels those that it did submit. */
int submission_send(const struct submission *submission, const struct survey *survey, struct slurm_jobs *jobs,
                    struct error *err);
/* Adds the sbatch commands to lines instead, and touches nothing. */
int submission_describe(const struct submission *submission, const struct survey *survey, struct words *lines,
                        struct error *err);

#endif
