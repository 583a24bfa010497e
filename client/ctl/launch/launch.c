#include "client/ctl/launch/launch.h"

#include <signal.h>
#include <string.h>

#include "client/ctl/launch/shell_script.h"
#include "client/ctl/launch/words.h"

#define SHELL_SIGNAL_BASE 128

int launch_start(struct launch *launch, struct arena *arena, struct error *err)
{
    const char *script, *output = launch->known.values[PLACE_OUTPUT];
    bool may_hold_here_document = strchr(launch->line, '\n'); /* in which quotes would be text */
    if ((may_hold_here_document ? shell_script_with_values : shell_script)(&launch->known, launch->line,
                                                                           arena, &script, err) ||
        make_parent_folders(output, err))
        return err->code;
    if (launch->keeps_stdout)
        script = arena_format(arena, "exec >\"$PARITY_OUTPUT\"; %s", script);
    launch->before = snapshot_take(output, arena);

    struct words command = {0}, environment = {0};
    words_add_list(&command, arena, launch->launcher);
    WORDS_ADD(&command, arena, "/bin/sh", "-c", script);
    if (launch->variable)
        words_add(&environment, arena, launch->variable);
    words_add_list(&environment, arena, placeholders_environment(&launch->known, arena));
    return process_start(&launch->process, &command, environment.items, arena, err);
}

const char *launch_as_typed(const struct launch *launch, struct arena *arena)
{
    const char *script;
    struct error unused;
    return shell_script_with_values(&launch->known, launch->line, arena, &script, &unused) ? launch->line
                                                                                           : script;
}

bool launch_is_running(const struct launch *launch)
{
    return launch && launch->process.keeper;
}

int launch_finish(struct launch *launch, struct error *err)
{
    struct process *process = &launch->process;
    process_poll(process, 0);
    process_stop(process);
    int relayed = process->report.exit_status - SHELL_SIGNAL_BASE;
    int signal = relayed > 0 && relayed <= SIGSYS ? relayed : process->report.signal;
    if (signal)
        return error_set(err, PARITY_EIO, "the %s died of signal %d (%s)", launch->key, signal,
                         strsignal(signal));
    if (process->report.exit_status)
        return error_set(err, PARITY_EIO, "the %s exited with status %d", launch->key,
                         process->report.exit_status);
    return PARITY_OK;
}

int launch_check_fresh(const struct launch *launch, const char *path, struct error *err)
{
    if (is_stale(&launch->before, path))
        return error_set(err, PARITY_EFORMAT, "%s is stale: the %s left it as it was", path, launch->key);
    return PARITY_OK;
}
