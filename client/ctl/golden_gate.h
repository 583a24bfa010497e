/* The golden comparison of two files, for `parityctl golden` and for a suite's cases. report/golden.h shows
 * its result. */
#ifndef PARITY_CTL_GOLDEN_GATE_H
#define PARITY_CTL_GOLDEN_GATE_H

#include "cli/options.h"
#include "golden/tiers.h"

/* Ends in an entry with no name, as options_parse wants. */
struct golden_options {
    struct cli_option table[8];
};

/* The options that change *settings, which should start as GOLDEN_DEFAULTS. */
struct golden_options golden_options_for(struct golden_settings *settings);

/* A failed comparison is a result, and writes the diff picture to diff_path unless that is NULL. Unreadable
 * files and different sizes are errors; the second gets a picture too, and result->diff_path.
 * Threads may call this at once. */
int golden_compare_files(const char *expected_path, const char *actual_path,
                         const struct golden_settings *settings, const char *diff_path,
                         struct golden_result *result, struct error *err);

#endif
