/* Tables of options that are made from others. The arena owns them. */
#ifndef PARITY_LAUNCH_OPTION_TABLES_H
#define PARITY_LAUNCH_OPTION_TABLES_H

#include "cli/options.h"
#include "client/ctl/launch/words.h"

/* Of two options with one name, the first is kept. tables ends in NULL. */
const struct cli_option *options_join(struct arena *arena, const struct cli_option *const *tables);
#define OPTIONS_JOIN(arena, ...) options_join(arena, (const struct cli_option *const[]){__VA_ARGS__, NULL})

/* The same options, which also add each use to `uses`, as --NAME=VALUE. */
const struct cli_option *options_noted(struct arena *arena, const struct cli_option *table,
                                       struct words *uses);

#endif
