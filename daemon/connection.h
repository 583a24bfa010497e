/* A client's connection: a short queue of calls, each read, started and answered in order.
 *
 * It polls a plain descriptor rather than a uv_pipe_t, to read payloads straight into place, take passed
 * descriptors as they are, and bound what one peer can do in a turn of the loop. */
#ifndef PARITY_DAEMON_CONNECTION_H
#define PARITY_DAEMON_CONNECTION_H

#include "daemon/server.h"
#include "daemon/shared_memory.h"
#include "proto/messages.h"
#include "stats/ingest.h"

enum call_state {
    CALL_HUNGRY, /* for memory to read its payload into */
    CALL_RECEIVING,
    CALL_READY,
    CALL_STARTED,
    CALL_PARKED, /* a wait */
    CALL_ANSWERED,
};

struct call {
    struct connection *connection;
    enum call_state state;
    struct request request;
    struct layers *layers; /* room for the request's, from this slot's first push that has any */
    int fd;                /* passed with it, or -1 */
    struct buffer *payload;
    uint64_t payload_bytes;
    double starved_since, receiving_since;

    struct task task;
    struct push push;
    struct push_outcome outcome;
    struct reply reply;

    msgpack_sbuffer encoded;   /* the reply's prefix and map */
    double answer_seconds;     /* that its attached question took */
    struct buffer *attachment; /* its payload */
    uint64_t attachment_bytes;
};

struct connection {
    struct server *server;
    void (*advance)(struct connection *connection); /* for when one of its calls has moved on */
    TAILQ_ENTRY(connection) entry, hungry_entry;
    int fd, events, open_handles;
    uv_poll_t poll;
    uv_timer_t wait_timer;

    struct frame_reader reader;
    int passed_fd;
    uint64_t received, to_discard, sent; /* of a payload, a refused payload, and a reply */

    struct call calls[LIMIT_PIPELINE];
    size_t first, count;
    struct call *parked;
    struct shared_buffer shared[LIMIT_SHARED_BUFFERS];

    uint32_t version; /* of the protocol, as the hello agreed */
    bool greeted, has_temporary_jobs;
    char session[LIMIT_SOURCE_NAME + 1];
    bool input_ended; /* calls already read are still answered */
    bool deaf;        /* the peer has gone, but what it sent whole is still carried out */
    bool abandoned;   /* only calls already started still matter */
    bool write_blocked, advancing, advance_again, closing;
    double progress_at;
    size_t progress_bytes; /* since then */
};

static inline struct call *connection_call(struct connection *connection, size_t place)
{
    return &connection->calls[(connection->first + place) % LIMIT_PIPELINE];
}

#endif
