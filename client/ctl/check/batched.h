/* A compare or furnace case with the key `batches`, whose commands are run once for each batch. */
#ifndef PARITY_CHECK_BATCHED_H
#define PARITY_CHECK_BATCHED_H

#include "client/ctl/check/trial.h"

/* Returns whether the trial's jobs have batches to judge or to bless. */
bool render_batches(struct trial *trial);

#endif
