/* A question and its answer, in numbers. query_run, in src/report, adds the words. */
#ifndef PARITY_STATS_QUERY_H
#define PARITY_STATS_QUERY_H

#include "stats/accumulator.h"
#include "stats/findings.h"

struct query {
    const parity_question *question; /* its ref and test name the sides in messages */
    const struct accumulator *ref;   /* NULL for a furnace */
    const struct accumulator *test;
    void *workspace; /* query_workspace_bytes of any contents, aligned for doubles */
    /* May be NULL. Gets the signed z of each block and channel, NaN where nothing was judged. Its blocks
     * are those of query_blocks. */
    float *z_map;
};

/* These need a checked question. */
struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height);
size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height);
/* Leaves the summary and the warnings empty. An error has a message unless the findings have a reason. */
int query_judge(const struct query *query, parity_result *result, struct findings *findings,
                struct error *err);

#endif
