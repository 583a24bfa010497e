/* The sequential method, as docs/methods.md defines it: bounds on each cell's difference that hold however
 * often one looks. The regression method is this one with a second survey, of the roots. */
#ifndef PARITY_STATS_SEQUENTIAL_H
#define PARITY_STATS_SEQUENTIAL_H

#include "stats/hearing.h"
#include "stats/query.h"

size_t sequential_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height);
int sequential_judge(const struct hearing *hearing, struct error *err);

/* The half-width of the whole picture's bounds as they stood at two milestones (ref may be NULL), for
 * plotting the past. It lacks the widening for skew, which milestones do not record. NaN if too early. */
double sequential_past_bound(const struct query *query, const struct milestone *ref,
                             const struct milestone *test, size_t channel);

#endif
