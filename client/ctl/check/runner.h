/* Runs the chosen cases, several at once, each in a new folder. */
#ifndef PARITY_CHECK_RUNNER_H
#define PARITY_CHECK_RUNNER_H

#include "client/ctl/check/rerun.h"
#include "client/ctl/check/suite.h"

struct run_options {
    bool update, strict, verbose, illustrated;
    uint64_t jobs;
    const char *work_dir; /* absolute; the run's folder is made in it */
    FILE *lines;          /* gets a line as each case ends; may be NULL */
    struct invocation invocation;
};

struct suite_run {
    struct case_run *cases;
    struct suite_report report;
    struct arena arena;
};

/* A case that an interruption cut short, or kept from starting, is reported as an error. The folders of
 * cases that failed are kept. run starts as zero, but for its report's path, start, folder and filter.
 * suite_run_finish must follow, after a failure too. */
int suite_run(const struct suite *suite, const struct run_options *options, struct suite_run *run,
              struct error *err);
void suite_run_finish(struct suite_run *run);

#endif
