/* When jobs are written to the state directory: on request, when due, and on the way out. */
#ifndef PARITY_DAEMON_CHECKPOINT_H
#define PARITY_DAEMON_CHECKPOINT_H

#include "daemon/checkpoint_task.h"

void checkpoint_now(struct server *server, const char *job, checkpoint_callback callback, void *context);
void checkpoints_start_due(struct server *server);
void checkpoints_forget_failures(struct server *server);

#endif
