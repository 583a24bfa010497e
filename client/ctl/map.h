#ifndef PARITY_CTL_MAP_H
#define PARITY_CTL_MAP_H

#include "stats/query.h"

/* The heat map, a PNG, of a query that was answered with a z_map. */
int map_write(const char *path, const struct query *query, const parity_result *result, struct error *err);

#endif
