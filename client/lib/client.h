/* The inside of a parity_client, shared by the library's files. */
#ifndef PARITY_LIB_CLIENT_H
#define PARITY_LIB_CLIENT_H

#include <pthread.h>

#include "base/names.h"
#include "client/lib/link.h"

#define PUSHES_IN_FLIGHT 4

/* This client's dealings with one job. */
struct stream {
    struct stream *next;
    char job[PARITY_NAME_MAX + 1];
    uint64_t sequence;        /* the last one used up */
    uint64_t pushes, samples; /* that the daemon should have */
    uint32_t warmed;
    bool unanswered; /* the last push got no reply, so the next stands in for it, whatever it holds */
    bool proven;     /* the daemon took a push like `accepted` on this connection */
    struct request accepted;

    double *totals; /* a cumulative renderer's sums, then squares, as last pushed */
    uint64_t total_samples;
    uint32_t total_width, total_height;

    bool has_question;
    struct wire_question question;
    struct answer answer;
};

/* Memory for one push on its way, shared with the daemon if it can be. */
struct buffer {
    void *memory;
    size_t bytes;
    int fd;      /* -1 for private memory */
    bool shared; /* the daemon has it mapped, on this connection */
    bool busy;   /* the daemon has yet to read it */
};

struct flight {
    struct stream *stream;
    struct buffer *buffer; /* NULL for an inline push */
    uint64_t samples;
};

struct parity_client {
    pthread_mutex_t lock;
    struct link link;
    parity_options options; /* its strings are not kept */
    char session[RANDOM_NAME_BYTES], source[LIMIT_SOURCE_NAME + 1];
    struct stream *streams;                  /* most recently used first */
    struct flight flights[PUSHES_IN_FLIGHT]; /* pushes not yet answered, oldest first */
    size_t flight_count;
    bool unsettled; /* a connection ended with pushes in flight, and the daemon has not said what it kept */
    struct buffer buffers[PUSHES_IN_FLIGHT], *loan;
    bool sharing_refused;  /* on this connection */
    struct error deferred; /* for the next call to return */
    parity_counters counters;
    char reply_map[LIMIT_REPLY_BYTES];
};

/* The calling thread's error, which every public call fills. */
struct error *thread_error(void);
/* Copies a struct that starts with its size, between a caller's release and ours. */
int sized_read(void *ours, size_t our_size, const void *theirs, size_t least, struct error *err);
void sized_write(void *theirs, const void *ours, size_t our_size);
int sized_check(const void *theirs, size_t least, struct error *err);
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof((type *)0)->member)

/* Runs an action with the client locked and connected. If the connection turns out to be dead, reconnects
 * and runs it once more. */
typedef int (*client_action)(parity_client *client, void *context, struct error *err);
int client_run(parity_client *client, client_action action, void *context);

/* The rest need the lock. */

/* Waits until at most `keep` pushes are unanswered. Returns any error that was deferred. */
int client_drain(parity_client *client, size_t keep, struct error *err);
/* Takes the replies that have arrived, without waiting. */
void client_collect(parity_client *client);
/* Drains, sends a request and reads its reply. */
int client_exchange(parity_client *client, const struct request *request, const struct cargo *cargo,
                    struct record body, struct error *err);
/* The same as a whole public call, locking included. */
int client_request(parity_client *client, const struct request *request, const struct cargo *cargo,
                   struct record body);
int job_request(struct request *request, enum operation op, const char *job, struct error *err);

struct stream *stream_find(parity_client *client, const char *job);
int stream_open(parity_client *client, const char *job, struct stream **stream, struct error *err);
/* For a job that was dropped or replaced. */
void stream_forget_pushes(struct stream *stream);
void stream_note_reply(parity_client *client, struct stream *stream, const struct reply *reply);
/* Defers PARITY_ELOST if the daemon has less from this client than it should. */
void stream_reconcile(parity_client *client, struct stream *stream, const struct reply *kept);

/* A buffer that is neither busy nor on loan, of at least that size. */
int buffer_acquire(parity_client *client, size_t bytes, struct buffer **buffer, struct error *err);
/* Offers the buffer to the daemon if it has not been. Afterwards buffer->shared says whether it took it. */
int buffer_share(parity_client *client, struct buffer *buffer, struct error *err);
bool sharing_pays(const parity_client *client, size_t bytes);
void buffer_finish(struct buffer *buffer);

#endif
