/* --update for a golden case whose command has run. Each concludes the case. */
#ifndef PARITY_CHECK_GOLDEN_UPDATE_H
#define PARITY_CHECK_GOLDEN_UPDATE_H

#include "client/ctl/check/case_run.h"

void golden_update_file(struct case_run *run, const char *actual);
/* Replaces none, since each may be another machine's. It adds one if none passes. */
void golden_update_glob(struct case_run *run, const char *actual);
/* Writes nothing unless every picture is sound, and deletes nothing. */
void golden_update_folder(struct case_run *run, const char *actual);

#endif
