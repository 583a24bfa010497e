/* From a survey to a verdict, the work that remains, and warnings. */
#ifndef PARITY_STATS_SEQUENTIAL_VERDICT_H
#define PARITY_STATS_SEQUENTIAL_VERDICT_H

#include "stats/patterns.h"
#include "stats/survey.h"

/* Paired differences are small enough to pass at once, while a fail needs a few more pairs to narrow
 * Student's t. Without this wait, whoever stops at the first verdict would miss what pairing is for. */
#define PAIRS_FOR_PASS 8

/* False, with the reason and the work needed in the result, while there are too few pushes to judge. */
bool sequential_can_start(const struct hearing *hearing);
void sequential_conclude(const struct survey *values, enum pattern_outcome pattern);
/* Once the verdict is in: whether its blocker is all but black, and the absolute tolerance for a pass. */
void sequential_mind_dark(const struct survey *values, enum pattern_outcome pattern);
void sequential_warn(const struct survey *values);

struct work {
    double factor;        /* the samples that a pass takes over those so far; NaN if none would do */
    bool noisy_reference; /* no number of the test's pushes alone would do */
    bool on_both;         /* the factor is for both sides */
};

struct work work_for_pass(const struct survey *survey);

/* The parts of sequential_conclude. The hearing's result must hold that survey's figures. */
void conclude_fail(const struct survey *survey, enum reason reason, double clarity);
/* `hint` holds back a pass, unless it is REASON_NONE. */
void conclude_unfailed(const struct survey *survey, struct work work, enum reason hint, enum reason pass);
/* Offers that many times the tolerance as one that would pass, unless too few pairs are in. */
void offer_tolerance(const struct survey *survey, double times);
/* Gives regions that another test found the values' own differences. */
void show_regions(const struct survey *values);

static inline enum reason hint_of(enum pattern_outcome pattern)
{
    return pattern == PATTERN_HINTED ? REASON_PATTERN_HINT : REASON_NONE;
}

#endif
