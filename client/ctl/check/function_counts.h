/* The instructions of each function, which say where a count moved. A baseline's are kept beside it, in
 * BASELINE.functions.json, and never bear on a verdict. Counts are a JSON object, from names to integers. */
#ifndef PARITY_CHECK_FUNCTION_COUNTS_H
#define PARITY_CHECK_FUNCTION_COUNTS_H

#include "client/ctl/check/callgrind.h"
#include "client/ctl/check/case_run.h"

/* Any thread may call. */
int functions_store(struct case_run *run, const char *toolchain, const struct instruction_count *count,
                    struct error *err);
/* Adds those that moved most since the baseline to the case's details and result. */
void functions_report(struct case_run *run, const char *toolchain, const struct instruction_count *count,
                      uint64_t baseline);

/* Such as "1,234,567". */
const char *grouped(uint64_t count, struct arena *arena);

#endif
