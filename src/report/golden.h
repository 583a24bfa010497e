/* The comparison of a file with its golden, as text and as JSON. A report borrows all that it points to. */
#ifndef PARITY_REPORT_GOLDEN_H
#define PARITY_REPORT_GOLDEN_H

#include "report/golden_figures.h"

enum golden_side {
    SIDE_EXPECTED,
    SIDE_ACTUAL,
};

struct golden_layer {
    const char *name;
    const char *absent_from; /* the path of the file that lacks it, which fails it; else NULL */
    struct golden_result result;
};

/* One of the goldens that a glob found. */
struct golden_alternative {
    const char *path, *summary;
    parity_verdict verdict;
    bool is_unreadable;
};

struct golden_report {
    parity_verdict verdict; /* pass or fail */
    const char *paths[2];   /* with alternatives, the expected one is the nearest */
    const char *diff_path;  /* NULL unless a diff picture was written */
    bool actual_is_unsound; /* after an error: that file is at fault */
    bool by_layers;         /* several were asked for */
    struct golden_layer *layers;
    size_t layer_count;
    const struct golden_layer *shown; /* the worst of those that both files have; NULL if they share none */
    const struct golden_alternative *alternatives;
    size_t alternative_count; /* 0 without a glob */
};

static inline bool golden_layer_fails(const struct golden_layer *layer)
{
    return layer->absent_from || layer->result.verdict != PARITY_PASS;
}

/* One line, without the verdict: what broke its limit, or for a pass how close the pictures are, and which
 * channels were left out. */
struct golden_line golden_summary(const struct golden_report *report);
void golden_print(FILE *out, const struct golden_report *report);
void golden_print_warnings(FILE *out, const json_t *warnings);
json_t *golden_json(const struct golden_report *report);

#endif
