/* Colour and progress, on terminals only. */
#ifndef PARITY_REPORT_TERMINAL_H
#define PARITY_REPORT_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "base/parity_types.h"

/* Escape sequences; all empty off a terminal, or when NO_COLOR is set. */
struct palette {
    const char *good, *bad, *caution, *bold, *dim, *reset;
};

bool is_terminal(FILE *stream);
const struct palette *palette_for(FILE *stream);

/* "pass", "fail" or "undecided". */
const char *verdict_name(parity_verdict verdict);
/* The same in capitals and colour, with no newline. */
void print_verdict_word(FILE *out, parity_verdict verdict);

/* One line on stderr that each call overwrites. Clear it before printing anything else. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);

#endif
