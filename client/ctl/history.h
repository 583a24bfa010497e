/* What befell a job's pushes, as its export records it, so that the export is trusted no more than the job.
 */
#ifndef PARITY_CTL_HISTORY_H
#define PARITY_CTL_HISTORY_H

#include <jansson.h>

#include "image/picture.h"
#include "stats/accumulator.h"

/* Fills the record's history, and adds a note on the export at `path` for each flaw. */
void history_record(const struct accumulator *job, const char *path, struct export_record *record,
                    json_t *notes);
/* Gives the picture that was read from `path` its job's flaws, as incidents or as notes. Refuses one whose
 * variance is far too low. */
int history_restore(const char *history, const char *path, struct accumulator *picture, json_t *notes,
                    struct error *err);

#endif
