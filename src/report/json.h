/* jansson drops a key whose value is NaN, Inf or bad UTF-8. These never do. */
#ifndef PARITY_REPORT_JSON_H
#define PARITY_REPORT_JSON_H

#include <jansson.h>

/* null if not finite. */
json_t *json_number_or_null(double value);
/* If text is not UTF-8, as a path may not be, each byte past ASCII becomes '?'. null for NULL. */
json_t *json_text(const char *text);

/* Prints one line on stdout, doubles to 17 digits, and releases value. */
void json_print(json_t *value);

#endif
