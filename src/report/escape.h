/* Prints any bytes so that they stay text. Colour codes are dropped; other control characters, and bytes
 * that are not UTF-8, become U+FFFD. */
#ifndef PARITY_REPORT_ESCAPE_H
#define PARITY_REPORT_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

/* Whether it is one line that these print as it is. */
bool is_printable(const char *text);
/* For one line of a terminal. */
void print_plain(FILE *out, const char *text, size_t length);
/* For XML and HTML, in an element or in a quoted attribute. */
void print_markup(FILE *out, const char *text);
void print_markup_until(FILE *out, const char *text, const char *end);

#endif
