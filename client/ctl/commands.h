/* Every command, in the order of --help: COMMAND(x) stands for `const struct command command_x`. */

COMMAND(version)

/* Deterministic output and suites. */
COMMAND(golden)
COMMAND(check)

/* Farms. */

/* The dashboard. */
