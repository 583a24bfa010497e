/* One case while it runs: what every gate needs in order to run commands and reach a conclusion.
 * A function here that returns false has concluded the case, or was interrupted. */
#ifndef PARITY_CHECK_CASE_RUN_H
#define PARITY_CHECK_CASE_RUN_H

#include "client/ctl/check/suite_case.h"
#include "client/ctl/launch/launch.h"
#include "client/ctl/launch/signals.h"
#include "report/suite_report.h"

struct case_run {
    const struct suite_case *item;
    size_t number;
    bool updating;      /* the run has --update */
    bool blesses;       /* it is to write its stored file, not to check against it */
    bool strict;        /* a missing stored file fails it */
    bool verbose;       /* its verdict comes with its details */
    bool illustrated;   /* the run writes a page */
    const char *socket; /* the private daemon's; NULL if no case needs one */
    const char *folder; /* new, and its own */
    double started;
    struct progress *progress;
    struct arena arena;
    struct case_report report; /* its summary is NULL until the case is concluded */
};

/* The first conclusion stands. Returns false. */
bool case_conclude(struct case_run *run, enum case_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* An error that is not the command's fault. */
bool case_error(struct case_run *run, const struct error *err);
/* Keeps a gate's figures. If the case has failed already, as by a timeout, they follow that reason. */
void case_set_details(struct case_run *run, const char *details);
/* Skips the case, or fails it under --strict. */
bool case_lacks(struct case_run *run, const char *what);

/* Whether the case has failed before its gate could judge it. What its commands made is still worth showing.
 */
bool case_was_cut_short(const struct case_run *run);

/* Whether the golden or reference exists, and was made with the case's warm-up. */
bool case_stored_is_usable(struct case_run *run, const char *noun);
/* Ends an --update. `change` says how `fresh` differs from the stored file, and is NULL if it does not. */
void case_bless(struct case_run *run, const char *fresh, const char *change);

const char *case_file(struct case_run *run, const char *name);

/* A command that is to write at `output`. The case's arena owns it. */
struct launch *case_command(struct case_run *run, const char *key, const char *line, const char *output);
/* Puts a finished command in the report, which borrows its output and its placeholders' values. */
void case_record_command(struct case_run *run, const struct launch *launch);
/* Stops it if it is running, and records its output. One that had ended badly fails the case. */
bool case_finish_command(struct case_run *run, struct launch *launch);
/* Starts it, waits for it, and finishes it. */
bool case_run_command(struct case_run *run, struct launch *launch);

/* Call often while waiting. Shows the note, and returns false once the case's time is up. */
bool case_may_go_on(struct case_run *run, const char *note);

#endif
