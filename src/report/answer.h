/* A question's answer, with its words. The daemon and parityctl both answer through query_run. */
#ifndef PARITY_REPORT_ANSWER_H
#define PARITY_REPORT_ANSWER_H

#include "stats/query.h"

/* Needs a checked question. */
int query_run(const struct query *query, parity_result *result, struct error *err);

#endif
