#ifndef PARITY_CTL_MAP_H
#define PARITY_CTL_MAP_H

#include "stats/query.h"

/* Answers a checked question and writes its heat map, a PNG, at path. The query needs only its question and
 * sides. */
int judge_with_map(struct query query, const char *path, parity_result *result, struct error *err);

#endif
