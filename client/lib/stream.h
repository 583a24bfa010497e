/* A client's account of one job. It does no I/O: it is told what was sent and what the daemon said.
 *
 * The daemon keeps, for each source, its last sequence number and a tally of its pushes. Each reply repeats
 * them, and comparing them with this account shows all that can have happened:
 *
 *   as many as expected                nothing
 *   none, on an unbroken connection    the job was dropped, so what depended on it starts over
 *   fewer otherwise                    pushes were lost, which the job's next call reports
 *
 * A push whose reply never came is settled in the same way, before anything else is sent to its job. If it
 * arrived it is a stray: counted, although its call failed. The same frame pushed again claims it. */
#ifndef PARITY_LIB_STREAM_H
#define PARITY_LIB_STREAM_H

#include "client/lib/family.h"
#include "client/lib/totals.h"
#include "parity.h"
#include "proto/messages.h"

struct tally {
    uint64_t pushes, samples;
};

/* Tells frames apart. The glance covers a few of their values, and spares most frames the whole. */
struct digest {
    uint64_t glance, whole;
};

struct stray {
    uint64_t sequence, samples;
    struct digest digest;
    uint64_t total_samples; /* nonzero for the growth of running totals, which needs no claim */
};

enum doubt {
    DOUBT_NONE,
    DOUBT_CONNECTION, /* one has ended since the daemon last said what it holds */
    DOUBT_REPLACED,   /* this client loaded a file over the job, so less is no loss */
};

struct stream {
    struct stream *next;
    parity_counters *counters; /* the client's */
    char job[PARITY_NAME_MAX + 1];
    bool named;       /* its source is, so this run may repeat an earlier one */
    bool proven;      /* the daemon took a push like `accepted`, and nothing has gone wrong since */
    bool unconfirmed; /* `held` includes pushes whose replies ended with their connection */
    bool unflushed, fed_by_children, has_question;
    enum doubt doubt;
    uint32_t warmed;

    uint64_t sequence;                       /* the last one used up */
    struct tally held;                       /* what the daemon should have, strays included */
    struct tally in_flight;                  /* beyond that */
    uint64_t source_sequence, source_pushes; /* as the daemon last said */
    struct child_record *record;             /* a forked child's copy of `held`, for its parent */
    uint64_t accepted;                       /* see push_shape */
    struct totals totals;
    bool totals_known; /* they have been here before, so no other client can have pushed their samples */

    struct stray interrupted; /* not yet settled; its sequence is 0 if there is none */
    struct stray *strays;     /* oldest first */
    size_t stray_count, stray_capacity;

    struct wire_question question;
    struct answer answer;

    /* Trouble that no call has returned yet. */
    struct error first_refusal;
    uint64_t refusals;
    struct tally lost;
};

/* NULL if out of memory. */
struct stream *stream_create(const char *job, bool named, parity_counters *counters);
void stream_destroy(struct stream *stream);
/* In a forked child, which is a new source. If `torn`, a thread was changing it, so its pointers are leaked.
 */
void stream_inherit(struct stream *stream, bool torn);

/* Whether the next push is one that an earlier run of a named source has made. Runs are matched by the pushes
 * that counted, since each has its own errors and retries. */
bool stream_is_rerunning(const struct stream *stream);
uint64_t stream_next_sequence(const struct stream *stream);
/* Makes sure that the next push can become a stray. */
int stream_reserve_stray(struct stream *stream, struct error *err);

/* A push goes in flight, and lands in one of two ways. */
void stream_launch(struct stream *stream, uint64_t samples);
void stream_land(struct stream *stream, uint64_t samples, const struct reply *reply);
void stream_land_refused(struct stream *stream, uint64_t samples, const struct error *refusal);
/* The daemon has answered the stray's resend. */
void stream_claim(struct stream *stream, struct stray *stray, const struct reply *reply);
/* Of a push whose call waited for the reply, and returns the refusal itself. */
void stream_note_refusal(struct stream *stream, int code);

void stream_note_reconnection(struct stream *stream);
void stream_note_replacement(struct stream *stream);
/* Takes the daemon's word for what it has from this source, which ends any doubt. */
void stream_settle(struct stream *stream, const struct reply *kept);
/* The job was dropped. */
void stream_forget(struct stream *stream);
void stream_forget_answer(struct stream *stream);

/* Both are kept for the job's next call. */
void stream_note_loss(struct stream *stream, struct tally missing);
void stream_defer(struct stream *stream, const struct error *refusal);
bool stream_has_trouble(const struct stream *stream);
/* Returns, once, the trouble of one stream, or of all from that one on. What the message has no room for
 * stays. */
int stream_report(struct stream *stream, bool and_the_rest, struct error *err);

#endif
