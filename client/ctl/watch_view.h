/* What watch shows: redrawn in place on a terminal, a line for each change otherwise. */
#ifndef PARITY_CTL_WATCH_VIEW_H
#define PARITY_CTL_WATCH_VIEW_H

#include <stdbool.h>

#include "parity.h"

struct watched {
    const char *ref, *test; /* as typed; ref may be NULL */
    const char *missing;    /* a job that does not exist yet, or NULL */
    bool has_result, verbose;
    parity_status status; /* the test's, unless it is missing */
    char
        main_layer[PARITY_LAYER_NAME_MAX + 1]; /* which its mean and noise are of; "" unless it has several */
    parity_result result;
    double target_noise; /* 0 for none */
    double elapsed;
    bool stalled;
    const char *ending; /* "verdict", "target", "running_averages" or "timeout"; NULL until then */
};

struct watch_view {
    bool json, live;
    int lines; /* on the screen now */
};

void watch_view_show(struct watch_view *view, const struct watched *watched);

#endif
