/* The task that writes one job to the state directory. */
#ifndef PARITY_DAEMON_CHECKPOINT_TASK_H
#define PARITY_DAEMON_CHECKPOINT_TASK_H

#include "daemon/server.h"

/* Called once, when everything that the job holds by its turn is durable, or that has failed. */
typedef void (*checkpoint_callback)(void *context, const struct error *err, bool durable);

/* To submit as one of the types below; it frees itself. NULL without memory. */
struct task *checkpoint_create(checkpoint_callback callback, void *context);

extern const struct task_type checkpoint_task;
/* For a job at rest. It goes first because the job's own tasks may be waiting for the very memory that it
 * frees. */
extern const struct task_type urgent_checkpoint_task;

#endif
