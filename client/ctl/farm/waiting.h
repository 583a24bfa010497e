/* Waiting for a farm's jobs. */
#ifndef PARITY_FARM_WAITING_H
#define PARITY_FARM_WAITING_H

#include "client/ctl/farm/submission.h"

/* Shows progress, and submits the rest of the jobs, until all have left the queue. An interruption cancels
 * them; a hang-up does not. */
int jobs_await(const struct submission *submission, struct slurm_jobs *jobs, struct error *err);

#endif
