/* What shows while cases run: a line for each that ends and, on a terminal, one for those still running.
 * Any thread may call. */
#ifndef PARITY_CHECK_PROGRESS_H
#define PARITY_CHECK_PROGRESS_H

#include <pthread.h>

#include "report/suite_report.h"

#define PROGRESS_NOTE_BYTES 120

struct progress {
    pthread_mutex_t lock;
    FILE *out; /* NULL: no lines */
    int name_width;
    size_t total, done;
    char (*notes)[PROGRESS_NOTE_BYTES]; /* for each case; empty unless it is running */
    double drawn;
};

/* note may be NULL. */
void progress_note(struct progress *progress, size_t number, const char *name, double seconds,
                   const char *note);
void progress_done(struct progress *progress, size_t number, const struct case_report *report);

#endif
