/* What a method is given, one plane of each side, and where it puts its answer. */
#ifndef PARITY_STATS_HEARING_H
#define PARITY_STATS_HEARING_H

#include <math.h>

#include "stats/accumulator.h"
#include "stats/findings.h"
#include "stats/selection.h"

#define COMPARE_TOLERANCE 0.01
#define FURNACE_TOLERANCE 0.001

struct hearing {
    const parity_question *question;
    const struct selection *selection;
    const struct plane *ref; /* NULL for a furnace's expected value */
    const struct plane *test;
    double channels;  /* that share the job's false alarms */
    double magnitude; /* for signed data, the mean size of a pixel in the largest channel; else 0 */
    void *workspace;
    float *z_map; /* as in a query */

    parity_result *result;
    struct findings *findings;
};

/* NULL for an expected value. */
static inline const struct plane *plane_on(const struct hearing *hearing, enum side side)
{
    return side == SIDE_REF ? hearing->ref : hearing->test;
}

static inline const struct accumulator *job_of(const struct plane *plane)
{
    return plane ? plane->job : NULL;
}

static inline bool side_is(const struct plane *plane, parity_noise origin)
{
    return plane && plane->job->noise.origin == origin;
}

/* What a side's own variances must be multiplied by. */
static inline double own_noise_factor(const struct plane *side, const struct plane *other)
{
    return other && side_is(side, PARITY_NOISE_PER_SAMPLE) ? 1 / (double)other->job->weights.total : 1;
}

/* The other side's variance over this one's, if it borrows that; else 0. */
static inline double lent_share(const struct plane *side, const struct plane *other)
{
    if (!side || !side_is(other, PARITY_NOISE_BORROWED))
        return 0;
    return side_is(side, PARITY_NOISE_PER_SAMPLE)
               ? 1
               : (double)side->job->weights.total / (double)other->job->weights.total;
}

static inline void conclude(const struct hearing *hearing, parity_verdict verdict,
                            struct conclusion conclusion)
{
    hearing->result->verdict = verdict;
    hearing->findings->conclusion = conclusion;
}

static inline void warn(const struct hearing *hearing, struct warning warning)
{
    findings_warn(hearing->findings, warning);
}

static inline void clear_z_map(const struct hearing *hearing, const struct level *blocks)
{
    for (size_t i = 0; hearing->z_map && i < 3 * (size_t)blocks->columns * blocks->rows; i++)
        hearing->z_map[i] = NAN;
}

/* Takes `count` items from a workspace. */
static inline void *workspace_take(char **workspace, size_t count, size_t size)
{
    void *taken = *workspace;
    *workspace += divide_up(count * size, sizeof(double)) * sizeof(double);
    return taken;
}

#endif
