/* What a method is given, one plane of each side, and where it puts its answer. */
#ifndef PARITY_STATS_HEARING_H
#define PARITY_STATS_HEARING_H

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

/* Takes `count` items from a workspace. */
static inline void *workspace_take(char **workspace, size_t count, size_t size)
{
    void *taken = *workspace;
    *workspace += divide_up(count * size, sizeof(double)) * sizeof(double);
    return taken;
}

#endif
