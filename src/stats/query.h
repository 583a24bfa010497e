/* A question and its answer, in numbers. query_run, in src/report, adds the words. */
#ifndef PARITY_STATS_QUERY_H
#define PARITY_STATS_QUERY_H

#include "stats/accumulator.h"
#include "stats/findings.h"

struct query {
    const parity_question *question; /* its ref and test name the sides in messages */
    const struct accumulator *ref;   /* for a furnace, its expected picture or NULL */
    const struct accumulator *test;
    void *workspace; /* query_workspace_bytes of any contents, aligned for doubles */
    /* May be NULL. Gets the signed z of each block and channel, NaN where nothing was judged. Its blocks
     * are those of query_blocks, and its channels those of the result's figures. */
    float *z_map;
    bool verdict_only; /* look for no cause of a fail */
    bool for_page;     /* the words are for the dashboard, which draws its own maps and takes no mask */
};

/* These need a checked question. */
struct level query_blocks(const parity_question *question, uint32_t width, uint32_t height);
size_t query_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height);
/* The planes that a result's figures are of. The first is NULL for a furnace's expected value. */
struct judged_planes {
    const struct plane *ref, *test;
};
struct judged_planes query_planes(const struct query *query, const parity_result *result);

/* Leaves the summary and the warnings empty. The findings may hold the reason for an error, in
 * place of its message or as its end. */
int query_judge(const struct query *query, parity_result *result, struct findings *findings,
                struct error *err);

#endif
