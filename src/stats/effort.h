/* What a job's pushes cost: their samples, if those are really known, and their CPU time. */
#ifndef PARITY_STATS_EFFORT_H
#define PARITY_STATS_EFFORT_H

#include "stats/moments.h"

struct effort {
    uint64_t counted; /* pushes whose weight is a count of samples, and not 1 for lack of one */
    uint64_t timed;   /* pushes that came with their seconds */
    double seconds;
    double jitter; /* M2 of the seconds for each sample, weighted by samples; true only if all are timed */
};

/* The weights are those of the pushes in each, before the merge. */
void effort_merge(struct effort *into, const struct weights *into_weights, const struct effort *other,
                  const struct weights *other_weights);

/* For one that was read from a file. */
bool effort_is_possible(const struct effort *effort, const struct weights *weights);

/* The files of release 0.1.0 do not say, but only a weight of 1 can stand for none. */
static inline bool effort_is_counted(const struct effort *effort, const struct weights *weights)
{
    return weights->least > 1 || effort->counted == weights->count;
}

static inline bool effort_is_timed(const struct effort *effort, const struct weights *weights)
{
    return effort->timed > 0 && effort->timed == weights->count;
}

#endif
