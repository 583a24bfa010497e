/* Pushes into an accumulator: each is checked whole, then applied whole. */
#ifndef PARITY_STATS_INGEST_H
#define PARITY_STATS_INGEST_H

#include "base/thread_pool.h"
#include "stats/accumulator.h"

struct push {
    const char *source;
    uint64_t sequence; /* above the source's last, or this is a resend */
    uint32_t width, height;
    parity_kind kind;
    parity_precision precision;
    uint64_t samples;
    int64_t pair_index; /* or -1 */
    struct colour_space colour;
    bool lossy, half, coarse;
    bool verify_resend; /* refuse a resend that is not a frame which the job has */
    double time;
    const void *values, *squares; /* packed, as base/layers.h says; squares only for sums */
    const struct layers *layers;
    double seconds; /* of CPU time that it took; 0 if unknown */
    bool counted;   /* a batch's `samples` of 1 is a real count, and does not stand for none */
};

struct push_outcome {
    struct error err; /* code is PARITY_OK if applied, or a duplicate */
    bool duplicate;
    uint64_t batches, samples; /* in the job, afterwards */
    struct source source;      /* afterwards */
};

/* Takes up to FOLD_TOGETHER pushes, in order, with the same result as one at a time. A refused push changes
 * nothing, except that one with NaN or Inf is counted. pool may be NULL. */
void accumulator_push(struct accumulator *accumulator, const struct push *pushes, size_t count,
                      struct thread_pool *pool, struct push_outcome *outcomes);

/* The most memory that the push can add to the accumulator, which may be NULL for one not in memory. */
size_t push_growth(const struct accumulator *accumulator, const struct push *push);

#endif
