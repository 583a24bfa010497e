/* From a suite file's keys to one case's settings. */
#ifndef PARITY_CHECK_CASE_KEYS_H
#define PARITY_CHECK_CASE_KEYS_H

#include "client/ctl/check/ini_file.h"
#include "client/ctl/check/suite_case.h"

/* Later ones win. */
enum rank {
    RANK_DEFAULTS,
    RANK_SECTION,
    RANK_SCENE,
    RANKS,
};

/* The case has its names already. Sections may be NULL. *line gets the place of a mistake. */
int case_apply_keys(struct suite_case *item, const struct ini_section *const sections[RANKS],
                    struct arena *arena, int *line, struct error *err);

#endif
