/* What checking a golden case and updating it share. */
#ifndef PARITY_CHECK_GOLDEN_CASE_H
#define PARITY_CHECK_GOLDEN_CASE_H

#include "client/ctl/check/case_run.h"
#include "client/ctl/golden_alternatives.h"

enum golden_form {
    GOLDEN_FILE,
    GOLDEN_GLOB,
    GOLDEN_FOLDER,
};

/* A golden case's settings. */
struct golden_case {
    struct golden_request request;
    enum golden_form form;
    const char *pattern;   /* the stored path, in which only what the user typed can be a wildcard */
    const char *extension; /* of the command's picture */
};

static inline const struct golden_case *golden_case_of(const struct case_run *run)
{
    return run->item->settings;
}

/* Gives the case the report's figures, notes and picture. Returns its summary. */
const char *golden_case_record(struct case_run *run, struct golden_report *report);
/* The summary, with the first warning of the case's result. */
const char *golden_case_warned(struct case_run *run, const char *summary);
/* Concludes the case with an error of a comparison: a fail if the command's picture is at fault. */
void golden_case_refuse(struct case_run *run, const struct golden_report *report, const struct error *err);
/* The goldens of its glob that were made with its warm-up, and all of them. */
bool golden_case_alternatives(struct case_run *run, struct words *usable, struct words *all);
/* From here on, that one of its glob's paths is the case's stored file. */
void golden_case_narrow(struct case_run *run, const char *golden);
/* case_show_actual, with the layer that the case names first. */
void golden_case_show(struct case_run *run, const char *actual);

#endif
