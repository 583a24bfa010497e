#ifndef PARITY_CHECK_CASE_PICTURES_H
#define PARITY_CHECK_CASE_PICTURES_H

#include "client/ctl/check/case_run.h"
#include "stats/accumulator.h"

/* For a concluded case whose command wrote the picture `actual`. Unless it passed, keeps that file in the
 * case's folder, and draws it alone if there is no diff picture. layer may be NULL. */
void case_show_actual(struct case_run *run, const char *actual, const char *layer);
/* Draws two jobs side by side. Either may be NULL. */
void case_show_means(struct case_run *run, const struct accumulator *expected,
                     const struct accumulator *actual);
/* Draws a stored reference, if there is one, beside the state file that is about to replace it. */
void case_show_references(struct case_run *run, const char *fresh);

#endif
