/* The jobs under way, recorded in the farm's directory so that they can outlive parityctl. */
#ifndef PARITY_FARM_JOBS_FILE_H
#define PARITY_FARM_JOBS_FILE_H

#include "client/ctl/farm/directory.h"
#include "client/ctl/farm/slurm.h"

/* A failure is only a warning: the jobs are submitted, and this process knows them. */
void jobs_record(struct directory *directory, const struct slurm_jobs *jobs);
/* The jobs of an earlier run, if Slurm still has any. It is an error if they are for another --shards. */
int jobs_recall(struct directory *directory, struct slurm_jobs *jobs, struct error *err);
void jobs_forget(struct directory *directory);

#endif
