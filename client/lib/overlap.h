/* Whether a client's first running totals hold samples that the job has already, as a resumed render's do.
 *
 * Let the job's mean have S samples and the variance v, and the totals T samples, of which s are the job's.
 * Their means then differ with the variance v (S + T - 2s) / T: for a render that goes on from the job that
 * is far less than v, and for one with a seed of its own it is more. */
#ifndef PARITY_LIB_OVERLAP_H
#define PARITY_LIB_OVERLAP_H

#include "client/lib/payload.h"

/* Refuses an average that clearly does. Otherwise *possible says that the totals may. */
int overlap_check(struct session *session, const struct outgoing *push, bool *possible, struct error *err);
void overlap_warn(const struct outgoing *push);

#endif
