/* One process's conversation with the daemon, over as many connections as that takes. It belongs to the
 * thread that holds its client's lock.
 *
 * A function that fails and leaves link.fd open gives the daemon's refusal; otherwise the link broke. */
#ifndef PARITY_LIB_SESSION_H
#define PARITY_LIB_SESSION_H

#include "base/names.h"
#include "client/lib/buffers.h"
#include "client/lib/link.h"
#include "client/lib/stream.h"

#define PUSHES_IN_FLIGHT 4

/* A request that is not waited for: a push, or a look at what the daemon has of a stream. */
struct flight {
    enum operation op;
    struct stream *stream;
    struct buffer *buffer; /* NULL unless the daemon reads it in place */
    uint64_t samples;
};

struct session {
    parity_options options; /* its strings are not kept */
    char name[RANDOM_NAME_BYTES];
    char source[LIMIT_SOURCE_NAME + 1]; /* empty unless the caller named it */
    unsigned made_in, lent_in;          /* the fork generations of the client and of the loan */
    struct link link;
    bool has_connected;
    struct stream *streams, *recent;
    struct flight flights[PUSHES_IN_FLIGHT]; /* oldest first */
    size_t flight_count;
    bool has_waited; /* for all of them, so the caller may count on their answers */
    struct buffer buffers[PUSHES_IN_FLIGHT], *loan;
    bool sharing_refused; /* on this connection */
    parity_counters counters;
    struct family *_Atomic family; /* NULL before the first fork */
};

int session_init(struct session *session, const parity_options *options, struct error *err);
void session_finish(struct session *session);
/* Before a fork, without the lock. */
void session_expect_child(struct session *session);
/* NULL unless this process made the client, and has forked since. */
struct family *session_children(const struct session *session);
/* In a forked child: lets go of what it shares with the parent. Async-signal-safe. */
void session_leave_parent(struct session *session);
/* And later starts afresh. If `torn`, a thread was changing it, so its memory is leaked. */
void session_inherit(struct session *session, bool torn);

/* Connects, and learns what became of all that was sent before. */
int session_connect(struct session *session, struct error *err);
const char *session_source(const struct session *session);

/* NULL if this client has had no dealings with the job. */
struct stream *session_find(struct session *session, const char *job);
/* NULL with an error. */
struct stream *session_open(struct session *session, const char *job, struct error *err);

/* Needs room: see session_drain. */
int session_launch(struct session *session, const struct request *request, const struct cargo *cargo,
                   struct flight flight, struct error *err);
/* Waits until at most `keep` requests are in flight. Their refusals go to their streams. */
int session_drain(struct session *session, size_t keep, struct error *err);
/* Takes the replies that arrive within that time, and notices a daemon that has gone. */
void session_collect(struct session *session, double seconds);

/* Drains, sends a request and reads its reply. */
int session_exchange(struct session *session, const struct request *request, const struct cargo *cargo,
                     struct record body, struct error *err);
/* The same, unless a job that the request names has trouble to report first. */
int session_request(struct session *session, const struct request *request, const struct cargo *cargo,
                    struct record body, struct error *err);

/* Asks what the daemon has of the stream. */
int session_settle(struct session *session, struct stream *stream, struct error *err);
/* Drains, and gets the answer that the stream's last push went without. It may be NULL. */
int session_catch_up(struct session *session, struct stream *stream, struct error *err);
/* Both, but gives up after that time, with no harm to the connection. */
void session_glance(struct session *session, struct stream *stream, double seconds);
/* Drains, settles each stream in doubt, and catches up. Refusals go to their streams. */
int session_settle_all(struct session *session, struct error *err);

int job_request(struct request *request, enum operation op, const char *job, struct error *err);

#endif
