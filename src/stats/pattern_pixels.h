/* The plain half of the pattern test. Folds are grey, and may lack pixels, so this looks at every pixel of
 * every channel for what is gross: blocks with several pixels far too bright, and as many far too dark. Light
 * that one side has yet to draw cannot do both. */
#ifndef PARITY_STATS_PATTERN_PIXELS_H
#define PARITY_STATS_PATTERN_PIXELS_H

#include "stats/hearing.h"

struct pixel_findings {
    parity_pattern pattern; /* its clarity is 0 unless there is a hint */
    bool hinted;            /* it would fail, were the variances known */
};

/* alpha is the chance of a false alarm at this look. least_floor is a difference that never counts. */
struct pixel_findings judge_pixels(const struct hearing *hearing, double alpha, double least_floor);

#endif
