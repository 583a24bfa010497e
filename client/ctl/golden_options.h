/* The options of `parityctl golden`, which are also the keys of a suite's golden cases. */
#ifndef PARITY_CTL_GOLDEN_OPTIONS_H
#define PARITY_CTL_GOLDEN_OPTIONS_H

#include "cli/question_flags.h"
#include "client/ctl/launch/arena.h"
#include "golden/tiers.h"

struct golden_request {
    struct golden_settings settings;
    parity_rect region;
    const char *mask_path;
    struct layer_request layers;
};

/* Gives the request its defaults, and returns the options that change it. The arena owns them. */
const struct cli_option *golden_options_for(struct golden_request *request, struct arena *arena);

#endif
