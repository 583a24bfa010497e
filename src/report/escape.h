/* Prints any bytes so that they stay text. Colour codes are dropped; other control characters, and bytes
 * that are not UTF-8, become U+FFFD. */
#ifndef PARITY_REPORT_ESCAPE_H
#define PARITY_REPORT_ESCAPE_H

#include <stdio.h>

/* For one line of a terminal. */
void print_plain(FILE *out, const char *text, size_t length);
/* For XML and HTML, in an element or in a quoted attribute. */
void print_markup(FILE *out, const char *text);

#endif
