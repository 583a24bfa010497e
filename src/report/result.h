/* A job's status and a question's result, as text and as JSON. */
#ifndef PARITY_REPORT_RESULT_H
#define PARITY_REPORT_RESULT_H

#include <jansson.h>

#include "base/figures.h"
#include "report/terminal.h"

/* The caller owns these. They have the keys of the protocol's replies. */
json_t *result_json(const parity_result *result);
json_t *status_json(const parity_status *status);

/* The verdict in five lines, then its warnings. The details come between them if `verbose`: there ref and
 * test name the sides, and ref is ignored for a furnace. */
void result_print(FILE *out, const struct palette *palette, const parity_result *result, const char *ref,
                  const char *test, bool verbose);

/* The daemon knows a side by its job's name, which means nothing to a user who did not choose it. These put
 * `name` in its place. */
void text_rename_job(char *text, size_t capacity, const char *job, const char *name);
void result_rename_job(parity_result *result, const char *job, const char *name);

void status_print(FILE *out, const struct palette *palette, const parity_status *status);
/* A table of jobs. */
void status_print_heading(FILE *out, const struct palette *palette, int name_width);
void status_print_row(FILE *out, const parity_status *status, int name_width);

#define LABEL_WIDTH 10

/* A labelled line of those views. Its text is wrapped. */
void print_row(FILE *out, const char *colour, const struct palette *palette, const char *label,
               const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Whether noise is falling at under half the ideal rate, on enough pushes to tell, and is enough to matter.
 */
bool status_stopped_converging(const parity_status *status);
/* A job has stalled once this is 0 or less. It goes by the daemon's clock, and is infinite without a push. */
double status_seconds_until_stall(const parity_status *status);

/* What is wrong with a job, in words. */
struct troubles {
    size_t count;
    struct trouble {
        const char *label;
        bool fails; /* every verdict */
        char text[256];
    } items[6];
};
struct troubles status_troubles(const parity_status *status);

#endif
