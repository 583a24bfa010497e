/* Each layer's verdict, from those of its planes, and the job's from those of its layers. */
#ifndef PARITY_STATS_LAYER_VERDICTS_H
#define PARITY_STATS_LAYER_VERDICTS_H

#include "stats/choice.h"
#include "stats/hearing.h"

/* Lists the layers in the hearing's result, and leaves there the figures of the plane that has most to say.
 */
int hear_layers(const struct query *query, const struct choice *choice, struct hearing *hearing,
                struct error *err);
struct judged_planes leading_planes(const struct query *query, const struct choice *choice,
                                    const parity_result *result);

#endif
