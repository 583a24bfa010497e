#include "client/ctl/check/case_run.h"

#include <signal.h>

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/check/progress.h"
#include "client/ctl/check/records.h"
#include "client/ctl/launch/shell_script.h"
#include "client/ctl/launch/words.h"

#define SHELL_SIGNAL_BASE 128

bool case_conclude(struct case_run *run, enum case_status status, const char *format, ...)
{
    if (run->report.summary)
        return false;
    va_list args;
    va_start(args, format);
    run->report.summary = arena_vformat(&run->arena, format, args);
    va_end(args);
    run->report.status = status;
    return false;
}

bool case_error(struct case_run *run, const struct error *err)
{
    return case_conclude(run, CASE_ERROR, "%s", err->message);
}

void case_set_details(struct case_run *run, const char *details)
{
    const char *reason = run->report.summary;
    run->report.details =
        reason ? arena_format(&run->arena, "%s. What it had made by then:\n%s", reason, details) : details;
}

bool case_was_cut_short(const struct case_run *run)
{
    return run->report.summary && run->report.status == CASE_FAIL && !run->blesses && !interruption();
}

bool case_lacks(struct case_run *run, const char *what)
{
    return case_conclude(run, run->strict ? CASE_FAIL : CASE_SKIPPED, "no %s; --update makes one", what);
}

bool case_stored_is_usable(struct case_run *run, const char *noun)
{
    const struct suite_case *item = run->item;
    if (is_missing(item->stored))
        return case_lacks(run, arena_format(&run->arena, "%s at %s", noun, item->stored));
    struct error err;
    uint32_t warmup;
    if (warmup_read(item->stored, &warmup, &err))
        return case_error(run, &err);
    return warmup == item->warmup ||
           case_conclude(
               run, CASE_ERROR,
               "warm-up mismatch: %s was made after %u warm-up frames, and the case asks for %u; set "
               "'warmup = %u', or run --update",
               item->stored, warmup, item->warmup, warmup);
}

void case_bless(struct case_run *run, const char *fresh, const char *change)
{
    const struct suite_case *item = run->item;
    struct error err;
    uint32_t warmup = 0;
    bool is_new = is_missing(item->stored);
    bool same_warmup = !warmup_read(item->stored, &warmup, &err) && warmup == item->warmup;
    if (((is_new || change) && copy_file(fresh, item->stored, &err)) ||
        (!same_warmup && warmup_write(item->stored, item->warmup, &err)))
        case_error(run, &err);
    else if (is_new)
        case_conclude(run, CASE_UPDATED, "created %s", item->stored);
    else if (!same_warmup)
        case_conclude(run, CASE_UPDATED, "changed %s: warm-up %u, was %u%s%s", item->stored, item->warmup,
                      warmup, change ? "; " : "", change ? change : "");
    else if (change)
        case_conclude(run, CASE_UPDATED, "changed %s: %s", item->stored, change);
    else
        case_conclude(run, CASE_PASS, "%s is unchanged", item->stored);
}

const char *case_file(struct case_run *run, const char *name)
{
    return arena_format(&run->arena, "%s/%s", run->folder, name);
}

bool case_may_go_on(struct case_run *run, const char *note)
{
    double seconds = clock_monotonic() - run->started;
    progress_note(run->progress, run->number, run->item->name, seconds, note);
    if (interruption())
        return false;
    return seconds < run->item->timeout ||
           case_conclude(run, CASE_FAIL, "timed out after %g s%s%s", run->item->timeout,
                         note ? ", with " : "", note ? note : "");
}

struct launch *launch_create(struct case_run *run, const char *key, const char *line, const char *output)
{
    struct launch *launch = arena_allocate(&run->arena, sizeof *launch);
    launch->key = key;
    launch->line = line;
    launch->known = case_placeholders(run->item, &run->arena);
    launch->known.values[PLACE_OUTPUT] = output;
    return launch;
}

bool launch_start(struct case_run *run, struct launch *launch)
{
    struct error err;
    const char *script, *output = launch->known.values[PLACE_OUTPUT];
    if (shell_script(&launch->known, launch->line, &run->arena, &script, &err) ||
        make_parent_folders(output, &err))
        return case_error(run, &err);
    if (launch->keeps_stdout)
        script = arena_format(&run->arena, "exec >\"$PARITY_OUTPUT\"; %s", script);
    launch->before = snapshot_take(output, &run->arena);

    struct words command = {0}, environment = {0};
    words_add_list(&command, &run->arena, launch->launcher);
    WORDS_ADD(&command, &run->arena, "/bin/sh", "-c", script);
    if (launch->variable)
        words_add(&environment, &run->arena, launch->variable);
    words_add_list(&environment, &run->arena, placeholders_environment(&launch->known, &run->arena));
    if (process_start(&launch->process, command.items, environment.items, &err))
        return case_conclude(run, CASE_ERROR, "%s; is it installed?", err.message);
    return true;
}

bool launch_finish(struct case_run *run, struct launch *launch)
{
    struct process *process = &launch->process;
    if (!process->group)
        return true;
    process_poll(process, 0);
    process_stop(process);
    if (run->report.command_count < CASE_COMMANDS_MAX)
        run->report.commands[run->report.command_count++] =
            (struct command_report){launch->key, launch->line, process->output};

    int relayed = process->exit_status - SHELL_SIGNAL_BASE;
    int signal = relayed > 0 && relayed <= SIGSYS ? relayed : process->signal;
    if (signal)
        return case_conclude(run, CASE_FAIL, "the %s died of signal %d (%s)", launch->key, signal,
                             strsignal(signal));
    return process->exit_status == 0 ||
           case_conclude(run, CASE_FAIL, "the %s exited with status %d", launch->key, process->exit_status);
}

bool launch_run(struct case_run *run, struct launch *launch)
{
    bool going = launch_start(run, launch);
    while (going && !process_poll(&launch->process, POLL_MILLISECONDS))
        going = case_may_go_on(run, NULL);
    return launch_finish(run, launch) && going;
}

bool launch_wrote(struct case_run *run, const struct launch *launch, const char *path)
{
    if (is_missing(path))
        return case_conclude(run, CASE_FAIL, "the %s wrote no picture at %s", launch->key,
                             run->item->output ? path : "{output}");
    return !is_stale(&launch->before, path) ||
           case_conclude(run, CASE_FAIL, "%s is stale: the %s left it as it was", path, launch->key);
}
