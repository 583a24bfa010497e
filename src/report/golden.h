/* A golden comparison as text and as JSON. */
#ifndef PARITY_REPORT_GOLDEN_H
#define PARITY_REPORT_GOLDEN_H

#include <jansson.h>
#include <stdio.h>

#include "golden/tiers.h"

/* One line, without the verdict: what broke its limit, or for a pass how close the pictures are, and which
 * channels were left out. */
#define GOLDEN_SUMMARY_BYTES 320
void golden_summarise(const struct golden_result *result, char summary[GOLDEN_SUMMARY_BYTES]);

/* The verdict, each metric beside its limit, and where the changes are. */
void golden_print(FILE *out, const struct golden_result *result);
json_t *golden_json(const struct golden_result *result);

#endif
