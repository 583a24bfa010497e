/* The golden comparison of two files, for `parityctl golden` and for a suite's cases. */
#ifndef PARITY_CTL_GOLDEN_GATE_H
#define PARITY_CTL_GOLDEN_GATE_H

#include "client/ctl/golden_options.h"
#include "report/golden.h"

/* A failed comparison is a report, which the arena owns, and writes the diff picture to diff_path unless that
 * is NULL. Unreadable files are errors. So are different sizes and colour spaces, PARITY_EMISMATCH, which get
 * a picture too. Threads may call this at once. */
int golden_compare_files(const char *expected_path, const char *actual_path,
                         const struct golden_request *request, const char *diff_path, struct arena *arena,
                         struct golden_report *report, struct error *err);

bool is_same_file(const char *path, const char *other_path);
/* Refuses a diff picture at the path of an input. Either may be NULL. */
int check_diff_spares(const char *diff_path, const char *input_path, struct error *err);

#endif
