/* What is wrong with the pushes themselves, whichever method judged them. */
#ifndef PARITY_STATS_INPUTS_H
#define PARITY_STATS_INPUTS_H

#include "stats/hearing.h"

/* True if it changed the verdict to a fail. */
bool fail_if_spoilt(const struct hearing *hearing);
void warn_of_inputs(const struct hearing *hearing);

#endif
