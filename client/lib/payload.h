/* Where a push's pixels are when it is sent: in the caller's memory, on loan, or copied into a buffer. */
#ifndef PARITY_LIB_PAYLOAD_H
#define PARITY_LIB_PAYLOAD_H

#include "client/lib/session.h"

struct outgoing {
    struct request request;
    struct pixels pixels;
    uint64_t total_samples; /* nonzero if the pixels are running totals, of which only the growth is sent */
    bool waits;             /* for the reply, because the caller lets go of the samples on success */
    bool leaves_trouble;    /* for another call, because reporting it would cost this frame */

    /* What became of it, if its call failed. */
    bool refused;     /* the error is the daemon's answer to this very push */
    bool interrupted; /* it may have arrived */
};

struct payload {
    struct pixels pixels;  /* packed */
    struct buffer *shared; /* if the daemon reads them from there; else they are the cargo */
    struct cargo cargo;
    bool finite;        /* as far as was looked: a loan is not */
    const char *coarse; /* as in struct growth */
};

/* `totals` are the stream's. */
int payload_prepare(struct session *session, const struct outgoing *push, struct totals *totals,
                    struct payload *payload, struct error *err);
/* Makes session->loan a buffer of that size. */
int payload_lend(struct session *session, size_t bytes, struct error *err);
bool push_is_loan(const struct session *session, const struct outgoing *push);

/* Stands for all that a push must have in common with its job. */
uint64_t push_shape(const struct request *request);

/* These read the pixels, so they are for after trouble. */
bool payload_is_finite(const struct payload *payload);
uint64_t payload_digest(const struct payload *payload, const struct request *request, bool glance);

#endif
