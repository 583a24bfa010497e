/* The pattern test, as docs/methods.md defines it: it finds differences that cells average away. */
#ifndef PARITY_STATS_PATTERNS_H
#define PARITY_STATS_PATTERNS_H

#include "stats/hearing.h"

#define PATTERN_SHARE 0.25 /* of the false-alarm budget */

enum pattern_outcome {
    PATTERN_ABSENT,
    PATTERN_HINTED, /* too likely for a pass, and too weak for a fail */
    PATTERN_FOUND,
};

size_t patterns_workspace_bytes(void);
/* Fills in the result's pattern, or warns of a side that cannot be tested. alpha is this plane's budget. */
enum pattern_outcome patterns_judge(const struct hearing *hearing, double alpha, void *workspace);

#endif
