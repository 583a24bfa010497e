/* The sequential method, as docs/methods.md defines it: bounds on each cell's difference that hold however
 * often one looks. */
#ifndef PARITY_STATS_SEQUENTIAL_H
#define PARITY_STATS_SEQUENTIAL_H

#include "stats/hearing.h"
#include "stats/query.h"

/* Paired differences are small enough to pass at once, while a fail needs a few more pairs to narrow
 * Student's t. Without this wait, whoever stops at the first verdict would miss what pairing is for. */
#define PAIRS_FOR_PASS 8

size_t sequential_workspace_bytes(uint32_t width, uint32_t height);
int sequential_judge(const struct hearing *hearing, struct error *err);

/* The half-width of the whole picture's bounds as they stood at two milestones (ref may be NULL), for
 * plotting the past. It lacks the widening for skew, which milestones do not record. NaN if too early. */
double sequential_past_bound(const struct query *query, const struct milestone *ref,
                             const struct milestone *test, size_t channel);

/* What a verdict needs beyond the result. */
struct sequential_evidence {
    bool any_change;  /* some cell's estimate is off by more than the floor */
    double clarity;   /* the largest difference over its bound */
    double excess;    /* of the cell that is furthest from passing */
    double ref_share; /* of that cell's variance */
    double peak;      /* a value that the samples certainly reach */
    double rounding;  /* the most that 16-bit floats can have moved the whole picture, as a share */
    /* The variance of its mean, were pixels independent, summed over channels; 0 if paired. */
    double ref_independent, test_independent;
};

/* False, with the reason and the work needed in the result, while there are too few pushes to judge. */
bool sequential_can_start(const struct hearing *hearing);
void sequential_conclude(const struct hearing *hearing, const struct sequential_evidence *evidence);

#endif
