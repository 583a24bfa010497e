/* The option_parsers of a question's values, for parityctl and the dashboard alike. */
#ifndef PARITY_CLI_QUESTION_VALUES_H
#define PARITY_CLI_QUESTION_VALUES_H

#include "cli/options.h"

int option_method(const char *text, void *target, struct error *err);    /* uint32_t */
int option_colour(const char *text, void *target, struct error *err);    /* double[3]: X or R,G,B */
int option_region(const char *text, void *target, struct error *err);    /* parity_rect */
int option_tolerance(const char *text, void *target, struct error *err); /* double, between 0 and 1 */

#endif
