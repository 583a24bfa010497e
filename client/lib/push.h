/* The one path by which batches, sums, tiles and films reach the daemon. */
#ifndef PARITY_LIB_PUSH_H
#define PARITY_LIB_PUSH_H

#include "client/lib/client.h"

/* A caller's pixels, with the layout's defaults filled in. */
struct plane {
    const void *pixels;
    parity_layout layout;
    size_t value_bytes;
};

int plane_init(struct plane *plane, const void *pixels, const parity_layout *layout, size_t value_bytes,
               struct error *err);
/* y counts from the picture's top. */
const void *plane_row(const struct plane *plane, uint32_t y);
/* Copies one row as RGB, unless into is NULL. False if a value is NaN or Inf. */
bool plane_pack_row(const struct plane *plane, uint32_t y, void *into);

struct outgoing {
    struct request request;
    struct plane planes[2]; /* the second is for sums */
    /* If not NULL, writes the payload in place of a copy of the planes. False if it is not finite. */
    bool (*pack)(const struct outgoing *push, const struct stream *stream, void *into);
};

int outgoing_init(struct outgoing *push, const parity_batch *batch, struct error *err);
/* Needs the lock. */
int push_send(parity_client *client, struct stream *stream, struct outgoing *push, struct error *err);
/* A client_action whose context is a struct outgoing. */
int push_action(parity_client *client, void *context, struct error *err);
int batch_read(parity_batch *ours, const parity_batch *theirs, struct error *err);

#endif
