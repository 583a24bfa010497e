/* Why a result failed, and what to check, each as a clause with no capital and no full stop. They need only
 * the result, and say nothing where the noise hides both its causes and its spread. */
#ifndef PARITY_REPORT_CAUSE_WORDS_H
#define PARITY_REPORT_CAUSE_WORDS_H

#include "report/words.h"

void say_cause(struct sentence out, const parity_result *result, const parity_cause *cause);
/* Its causes, with their sizes and how much they explain; or else where the difference lies. */
void say_causes(struct sentence out, const parity_result *result);
void say_what_to_check(struct sentence out, const parity_result *result);

#endif
