/* From a suite file's keys to one case's settings. */
#ifndef PARITY_CHECK_CASE_KEYS_H
#define PARITY_CHECK_CASE_KEYS_H

#include "client/ctl/check/ini_file.h"
#include "client/ctl/check/suite.h"

/* Later ones win. */
enum layer {
    LAYER_DEFAULTS,
    LAYER_SECTION,
    LAYER_SCENE,
    LAYERS,
};

/* The case has its names already. Layers may be NULL. *line gets the place of a mistake. */
int case_apply_keys(struct suite_case *item, const struct ini_section *const layers[LAYERS],
                    struct arena *arena, int *line, struct error *err);

#endif
