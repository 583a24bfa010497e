/* The figures of one pair of pictures, as text and as JSON. */
#ifndef PARITY_REPORT_GOLDEN_FIGURES_H
#define PARITY_REPORT_GOLDEN_FIGURES_H

#include <jansson.h>
#include <stdio.h>

#include "golden/verdict.h"

struct golden_line {
    char text[640];
};

/* Cuts what does not fit. */
void golden_line_add(struct golden_line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* What broke its limit, or for a pass how close the pictures are. */
struct golden_line golden_figures_line(const struct golden_result *result);
/* Whether there is more to print than that line. */
bool golden_has_figures(const struct golden_result *result);
/* Each figure beside its limit, and where the changes are. */
void golden_figures_print(FILE *out, const struct golden_result *result);
void golden_figures_add(json_t *object, const struct golden_result *result);

#define GOLDEN_ROW "  %-16s "

#endif
