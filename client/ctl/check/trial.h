/* A compare or furnace case while it runs. A function that returns false has concluded the case. */
#ifndef PARITY_CHECK_TRIAL_H
#define PARITY_CHECK_TRIAL_H

#include "client/ctl/check/case_run.h"
#include "client/ctl/launch/feed.h"
#include "client/ctl/launch/rounds.h"
#include "client/ctl/question.h"
#include "client/ctl/sides.h"

struct statistical_settings {
    struct question_settings asked;
    struct side_settings sides;
    const char *reference_command;
    uint64_t max_batches;
    struct round_settings rounds; /* with a most of 0, each command makes all its batches in one run */
};

struct trial {
    struct case_run *run;
    const struct statistical_settings *settings;
    parity_client *client;
    struct question_settings asked;
    struct sides
        sides; /* for what its files must match, their names for the layers, and an expected picture */
    bool needs_counts; /* the reference's noise is worked out from the test's sample counts */
    struct feed reference, test;
    parity_result result;
    struct inquiry inquiry; /* while the commands run */
    const char *unfinished; /* may be NULL: the limit that ended them */
};

#endif
