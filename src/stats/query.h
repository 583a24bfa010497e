/* A question and its answer. The daemon and parityctl both answer through query_run. */
#ifndef PARITY_STATS_QUERY_H
#define PARITY_STATS_QUERY_H

#include "stats/accumulator.h"

#define COMPARE_TOLERANCE 0.01
#define FURNACE_TOLERANCE 0.001

struct query {
    const parity_question *question; /* its ref and test name the sides in messages */
    const struct accumulator *ref;   /* NULL for a furnace */
    const struct accumulator *test;
    void *workspace; /* query_workspace_bytes of any contents, aligned for doubles */
    /* May be NULL. Gets the signed z of each block and channel, NaN where nothing was judged. Its blocks
     * are those of query_blocks. */
    float *z_map;
};

double question_tolerance(const parity_question *question);

/* These need a checked question. */
struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height);
size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height);
int query_run(const struct query *query, parity_result *result, struct error *err);

/* Takes `count` items from a workspace. */
static inline void *workspace_take(char **workspace, size_t count, size_t size)
{
    void *taken = *workspace;
    *workspace += divide_up(count * size, sizeof(double)) * sizeof(double);
    return taken;
}

#endif
