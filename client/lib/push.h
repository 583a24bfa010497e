/* The one path by which batches, sums, tiles and films reach the daemon. */
#ifndef PARITY_LIB_PUSH_H
#define PARITY_LIB_PUSH_H

#include "client/lib/client.h"
#include "client/lib/payload.h"

int batch_read(parity_batch *ours, const parity_batch *theirs, struct error *err);
/* Both leave it to the caller to say where the pixels are, and their layers unless plain. */
int outgoing_init(struct outgoing *push, const parity_batch *batch, struct error *err);
int outgoing_sums_init(struct outgoing *push, const parity_sums *sums, struct error *err);

/* A whole public call, with the thread's error. */
int push_run(parity_client *client, struct outgoing *push);

#endif
