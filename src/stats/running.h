/* Notices running averages that are pushed as batches. Each holds the samples of those before it, so their
 * spread understates the noise several times over. docs/special-cases.md gives the tests and their error
 * rates. */
#ifndef PARITY_STATS_RUNNING_H
#define PARITY_STATS_RUNNING_H

#include "stats/grid.h"
#include "stats/ledger.h"

#define TRAIL_PROBES ((size_t)512)
#define TRAIL_STEPS 3
#define ANCHORS 2

/* Products of three successive steps from push to push, summed over probes. */
struct step_products {
    double squares[TRAIL_STEPS], crossed[TRAIL_STEPS]; /* crossed[i] is of the two steps other than i */
};

/* What the next vote on a streak will go by. */
struct ballot {
    uint32_t pushes, moved;
    struct step_products plain;
    /* With each probe's steps scaled to a length of 1, so that no lamp or firefly rules. */
    struct step_products levelled;
};

/* The latest pushes of one source, at a few hundred probes. Only `longest` is stored with the job. */
struct trail {
    uint32_t longest; /* the longest streak of votes for running averages */
    uint32_t streak;
    uint64_t offered, rest_until; /* in pushes */
    uint32_t frames, passed_over;
    char source[LIMIT_SOURCE_NAME + 1];
    uint64_t weights[TRAIL_STEPS];
    struct ballot ballot;
    double *probes[TRAIL_STEPS]; /* a ring */
};

/* The job's first two pushes, at the same probes, whoever sent them. Only `echoed` is stored with the job. */
struct anchors {
    uint32_t frames;
    uint32_t echoed; /* a bit for each, once a later push has held part of its noise */
    double *probes[ANCHORS];
};

/* No fewer than the probes that a picture has. */
static inline size_t trail_room(const struct grid *grid)
{
    return MIN((size_t)grid->width * grid->height + grid->blocks / 2, TRAIL_PROBES);
}

/* Whether to follow this source's push, which it has already counted. Several renderers that feed one job are
 * followed in turn, since only each one's own frames resemble each other. */
bool trail_follows(struct trail *trail, const struct source *source, size_t source_count);
/* A probe is any fixed sum of a push's pixels. */
void trail_add(struct trail *trail, const double *probes, size_t count, uint64_t weight);

/* For several renders whose frames take turns, which no trail can follow. */
bool anchors_listen(const struct anchors *anchors);
void anchors_add(struct anchors *anchors, const double *probes, size_t count);

struct accumulator;
bool looks_like_running_averages(const struct accumulator *job);
/* What `longest` is to be once the jobs are merged, which loses the history of one. */
uint32_t merged_longest(const struct accumulator *a, const struct accumulator *b);

#endif
