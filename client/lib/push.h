/* The one path by which batches, sums, tiles and films reach the daemon. */
#ifndef PARITY_LIB_PUSH_H
#define PARITY_LIB_PUSH_H

#include "client/lib/client.h"
#include "client/lib/payload.h"

int batch_read(parity_batch *ours, const parity_batch *theirs, struct error *err);
/* The first leaves the views to the caller. */
int outgoing_init(struct outgoing *push, const parity_batch *batch, struct error *err);
int outgoing_sums_init(struct outgoing *push, const parity_sums *sums, const void *sum, const void *sum_sq,
                       struct error *err);

/* The job's stream, brought up to date. NULL with an error, which may be the job's earlier trouble. */
struct stream *push_begin(struct session *session, const struct outgoing *push, struct error *err);
int push_send(struct session *session, struct stream *stream, struct outgoing *push, struct error *err);
/* Both, as a client_action whose context is a struct outgoing. */
int push_action(struct session *session, void *context, struct error *err);

#endif
