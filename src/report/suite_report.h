/* What a run of a suite found, and its forms: terminal lines, JSON, JUnit XML and an HTML page.
 * A report borrows all that it points to. Any text in it may be a user's, and need not be UTF-8. */
#ifndef PARITY_REPORT_SUITE_REPORT_H
#define PARITY_REPORT_SUITE_REPORT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* Those that fail the run come first. */
enum case_status {
    CASE_FAIL,
    CASE_ERROR, /* the gate could not be applied */
    CASE_UNDECIDED,
    CASE_UPDATED,
    CASE_SKIPPED,
    CASE_PASS,
    CASE_STATUSES,
};

/* A finer sorting, in the order in which a reader needs them. A crash and a timeout have the status fail. */
enum case_kind {
    CASE_KIND_ERROR,
    CASE_KIND_CRASH, /* a command died of a signal, or exited with a status other than 0 */
    CASE_KIND_TIMEOUT,
    CASE_KIND_FAIL,
    CASE_KIND_UNDECIDED,
    CASE_KIND_UPDATED,
    CASE_KIND_SKIPPED,
    CASE_KIND_PASS,
    CASE_KINDS,
};

struct command_report {
    const char *label;       /* "command", "reference-command" or "toolchain-command" */
    const char *line;        /* as the suite has it */
    const char *output;      /* the end of its stderr and stdout */
    const char *ran;         /* the line with its placeholders' values, for a shell */
    const char *environment; /* the variables that it was given, likewise */
    const char *seed;
};

#define CASE_COMMANDS_MAX 2

struct case_report {
    const char *name, *section, *gate;
    const char *scene;  /* NULL unless a glob found it */
    const char *stored; /* its golden, reference or baseline; NULL if it has none */
    enum case_status status;
    const char *summary;        /* one line */
    const char *details;        /* the same with all its numbers, as lines of text; may be NULL */
    json_t *result;             /* the numbers as JSON; may be NULL */
    json_t *notes;              /* on how its files were read, as in notes.h; may be NULL */
    const char *picture;        /* the path of a diff picture or heat map (image/sheet.h); may be NULL */
    const char *actual;         /* of the picture that a golden's command wrote, if that was kept */
    const char *folder;         /* where its files were kept; may be NULL */
    const char *rerun, *accept; /* commands for a shell; either may be NULL */
    bool crashed, timed_out;    /* which is why it failed, if it did */
    double seconds;
    struct command_report commands[CASE_COMMANDS_MAX];
    size_t command_count;
};

struct suite_report {
    const char *path;
    const struct case_report *const *cases;
    size_t count;
    double started; /* seconds since 1970 */
    double seconds;
    const char *folder; /* in which the commands ran */
    const char *filter; /* says which cases were chosen, if some were left out; else NULL */
};

const char *case_status_name(enum case_status status);
/* Whether it fails the run. */
bool case_status_is_bad(enum case_status status);
size_t suite_count(const struct suite_report *report, enum case_status status);
enum case_kind case_kind_of(const struct case_report *item);
const char *case_kind_name(enum case_kind kind);
size_t suite_count_kind(const struct suite_report *report, enum case_kind kind);
/* Pass, fail, undecided or error; skipped if every case was. */
enum case_status suite_status(const struct suite_report *report);

/* A good case's details are out of sight, but a note may be why it passed. This gives each one's message that
 * its summary lacks, and then NULL. *next starts at 0. */
const char *case_next_note(const struct case_report *item, size_t *next);

void case_print_line(FILE *out, const struct case_report *item, int name_width);
/* What follows the cases' lines: each failure in full, then the totals. */
void suite_print_ending(FILE *out, const struct suite_report *report);
json_t *suite_json(const struct suite_report *report);

/* How those files begin, in every release. */
#define SUITE_JUNIT_OPENING "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite"
#define SUITE_HTML_OPENING                                                                                   \
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"                                \
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"                             \
    "<meta http-equiv=\"Content-Security-Policy\" "
void suite_print_junit(FILE *out, const struct suite_report *report);
void suite_print_html(FILE *out, const struct suite_report *report);

#endif
