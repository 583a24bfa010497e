/* Waiting for a farm's jobs. Their ids are recorded in its directory, so that they can outlive parityctl. */
#ifndef PARITY_FARM_WAITING_H
#define PARITY_FARM_WAITING_H

#include "client/ctl/farm/directory.h"
#include "client/ctl/farm/slurm.h"

int jobs_record(struct directory *directory, const struct slurm_jobs *jobs, struct error *err);
/* The jobs of an earlier run, if Slurm still has any. It is an error if they are for another --shards. */
int jobs_recall(struct directory *directory, struct slurm_jobs *jobs, struct error *err);

/* Shows progress until the jobs have left the queue. An interruption cancels them; a hang-up does not. */
int jobs_await(struct directory *directory, const struct slurm_jobs *jobs, struct error *err);

#endif
