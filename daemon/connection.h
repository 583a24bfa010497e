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
    int fd; /* passed with it, or -1 */
    struct buffer *payload;
    uint64_t payload_bytes;
    double starved_since, receiving_since;

    struct task task;
    struct push push;
    struct push_outcome outcome;
    struct reply reply;

    msgpack_sbuffer encoded;   /* the reply's prefix and map */
    struct buffer *attachment; /* its payload */
    uint64_t attachment_bytes;
};

struct connection {
    struct server *server;
    TAILQ_ENTRY(connection) entry, hungry_entry;
    int fd, events, open_handles;
    uv_poll_t poll;
    uv_timer_t wait_timer;

    struct frame_reader reader;
    msgpack_zone *zone;
    int passed_fd;
    uint64_t received, to_discard, sent; /* of a payload, a refused payload, and a reply */

    struct call calls[LIMIT_PIPELINE];
    size_t first, count;
    struct call *parked;
    struct shared_buffer shared[LIMIT_SHARED_BUFFERS];

    bool greeted, has_temporary_jobs;
    char session[LIMIT_SOURCE_NAME + 1];
    bool input_ended; /* calls already read are still answered */
    bool deaf;        /* the peer has gone, but what it sent whole is still carried out */
    bool abandoned;   /* only calls already started still matter */
    bool write_blocked, advancing, advance_again, closing;
    double progress_at;
    size_t progress_bytes; /* since then */
    char map[LIMIT_REQUEST_BYTES];
};

/* Takes fd, also when it refuses the connection. */
void connection_accept(struct server *server, int fd);
void connection_abandon(struct connection *connection);

/* intake.c: gives memory to the payloads whose turn it is, or refuses them. */
void connections_feed_hungry(struct server *server);
/* Whether memory is held by a payload on its way in or out, which must soon arrive or time out. */
bool connections_are_moving_buffers(struct server *server);
/* Time for which the daemon itself stood still is not held against its peers. */
void connections_end_stalled(struct server *server, double stood_still);
void connections_stop(struct server *server);

/* Encodes a successful reply; a worker may do this. body's fields may be NULL. */
int call_encode(struct call *call, struct record body, uint64_t attachment_bytes, struct error *err);
/* Ends a call: with the encoded reply if err is NULL or holds no error, else with the error. */
void call_finish(struct call *call, const struct error *err);
/* Both at once. */
void call_answer(struct call *call, struct record body);

/* Between connection.c, which orders the calls, and connection_input.c, which reads them. */
struct call *connection_call(struct connection *connection, size_t place);
void connection_advance(struct connection *connection);
void connection_note_progress(struct connection *connection, size_t bytes);
bool connection_wants_input(struct connection *connection);
bool connection_is_mid_message(struct connection *connection);
void connection_read(struct connection *connection);
/* Stops reading, and forgets a request that has only partly arrived. */
void connection_end_input(struct connection *connection);
void call_release_input(struct call *call);
/* Answers with the error, and skips the payload. */
void call_refuse_payload(struct call *call, const struct error *err);

#endif
