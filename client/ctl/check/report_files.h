/* The files of --junit and --html. However a run ends, an earlier run's must not stand for it. */
#ifndef PARITY_CHECK_REPORT_FILES_H
#define PARITY_CHECK_REPORT_FILES_H

#include "base/error.h"
#include "client/ctl/launch/arena.h"
#include "report/suite_report.h"

enum report_form {
    REPORT_JUNIT,
    REPORT_HTML,
    REPORT_FORMS
};

struct report_files {
    const char *paths[REPORT_FORMS]; /* NULL: not asked for */
};

/* For a command line that does not parse. It takes only paths that hold a report now: in
 * "check --junit suite.ini", the word after the flag is the user's suite. words ends in NULL. */
void report_files_salvage(struct report_files *files, char *const *words, struct arena *arena);
/* Makes the paths absolute, and removes the earlier reports, since a run that is killed writes none.
 * A path that is the suite's own is refused and forgotten. */
int report_files_begin(struct report_files *files, const char *suite, struct arena *arena, struct error *err);
int report_files_write(const struct report_files *files, const struct suite_report *report,
                       struct arena *arena, struct error *err);
/* Writes what it can of the report, with one more case: an error with this message. */
void report_files_write_error(const struct report_files *files, struct suite_report report,
                              const char *message, struct arena *arena);

#endif
