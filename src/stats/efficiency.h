/* The test's noise against the reference's: for each sample, and for the same CPU time. */
#ifndef PARITY_STATS_EFFICIENCY_H
#define PARITY_STATS_EFFICIENCY_H

#include "stats/choice.h"
#include "stats/hearing.h"

/* Of one layer of a comparison. It comes after the warnings, since some say that noise is not what it seems.
 */
void efficiency_measure(const struct hearing *hearing, const struct chosen_layer *layer);

#endif
