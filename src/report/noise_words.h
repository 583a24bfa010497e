/* The test's noise against the reference's, in words. Each says nothing if its figure is unknown. */
#ifndef PARITY_REPORT_NOISE_WORDS_H
#define PARITY_REPORT_NOISE_WORDS_H

#include "report/words.h"

/* Such as "the test is 2.3 times as efficient (2.1 to 2.6)". */
void say_efficiency(struct sentence out, const parity_result *result);
/* Such as "0.71 times the noise for each sample (0.70 to 0.72)". */
void say_sample_noise(struct sentence out, const parity_result *result);
/* Whether that is surely far enough from 1 to earn a place in a short verdict. */
bool sample_noise_is_notable(const parity_result *result);

#endif
