/* What run prints: its progress on stderr, and then its result or the batch that failed. */
#ifndef PARITY_RUN_VIEW_H
#define PARITY_RUN_VIEW_H

#include "client/ctl/launch/rounds.h"

struct run_view {
    uint64_t doubled_at; /* rounds */
    double shown_at;     /* seconds */
};

/* One line that is redrawn on a terminal; elsewhere a line now and then. */
void run_view_progress(struct run_view *view, const struct rounds *rounds);
enum exit_status run_view_result(struct ctl *ctl, struct rounds *rounds);
/* For a run that has rendered a reference alone. */
enum exit_status run_view_reference(struct ctl *ctl, struct rounds *rounds, const char *path);
/* Reports ctl->err with its batch, and leaves it empty. */
void run_view_culprit(struct ctl *ctl, struct rounds *rounds);

#endif
