/* Every command, in the order of --help: COMMAND(x) stands for `const struct command command_x`. */

COMMAND(run)
COMMAND(push)
COMMAND(status)
COMMAND(compare)
COMMAND(furnace)
COMMAND(watch)
COMMAND(export)
COMMAND(save)
COMMAND(load)
COMMAND(merge)
COMMAND(seal)
COMMAND(drop)

/* Deterministic output and suites. */
COMMAND(golden)
COMMAND(check)

/* Farms. */
COMMAND(farm)
COMMAND(shard)
COMMAND(gather)

/* The dashboard. */
COMMAND(dashboard)

/* About parityctl. */
COMMAND(help)
COMMAND(version)
