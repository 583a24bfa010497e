/* Why a question failed: a simple change that turns the reference into the test, or else where they differ.
 */
#ifndef PARITY_STATS_CAUSES_H
#define PARITY_STATS_CAUSES_H

#include "stats/hearing.h"

size_t causes_workspace_bytes(uint32_t width, uint32_t height);
/* Fills in the result's causes and its spread. */
void causes_find(const struct hearing *hearing);

#endif
