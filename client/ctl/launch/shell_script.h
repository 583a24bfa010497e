/* A user's command as a script for /bin/sh. Each placeholder becomes a reference to its variable, quoted to
 * suit its place, so no file's name can be taken for shell syntax. */
#ifndef PARITY_LAUNCH_SHELL_SCRIPT_H
#define PARITY_LAUNCH_SHELL_SCRIPT_H

#include "client/ctl/launch/placeholders.h"

int shell_script(const struct placeholders *known, const char *command, struct arena *arena,
                 const char **script, struct error *err);
/* The same with the values themselves, quoted where they need it. */
int shell_script_with_values(const struct placeholders *known, const char *command, struct arena *arena,
                             const char **script, struct error *err);

#endif
