/* Writing jobs to the state directory: on request, when due, to make room, and on the way out. */
#ifndef PARITY_DAEMON_CHECKPOINT_H
#define PARITY_DAEMON_CHECKPOINT_H

#include "daemon/server.h"

/* Calls back, once, when everything that the job holds by its turn is durable, or that has failed. */
typedef void (*checkpoint_callback)(void *context, const struct error *err, bool durable);
void checkpoint_now(struct server *server, const char *job, checkpoint_callback callback, void *context);

/* For a job at rest. Does nothing while enough others are under way; their end wakes the server. */
void checkpoint_to_make_room(struct server *server, struct job *job);
void checkpoints_start_due(struct server *server);
void checkpoints_forget_failures(struct server *server);

#endif
