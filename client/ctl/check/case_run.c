#include "client/ctl/check/case_run.h"

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/check/case_pictures.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/progress.h"
#include "client/ctl/check/records.h"
#include "client/ctl/launch/words.h"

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
    if ((is_new || change) && run->illustrated && item->gate->needs_daemon)
        case_show_references(run, fresh);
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
    if (seconds < run->item->timeout)
        return true;
    run->report.timed_out |= !run->report.summary;
    return case_conclude(run, CASE_FAIL, "timed out after %g s%s%s", run->item->timeout,
                         note ? ", with " : "", note ? note : "");
}

struct launch *case_command(struct case_run *run, const char *key, const char *line, const char *output)
{
    struct launch *launch = arena_allocate(&run->arena, sizeof *launch);
    launch->key = key;
    launch->line = line;
    launch->known = case_placeholders(run->item, &run->arena);
    launch->known.values[PLACE_OUTPUT] = output;
    return launch;
}

static const char *environment_of(const struct launch *launch, struct arena *arena)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (enum placeholder which = 0; which < PLACEHOLDERS; which++)
        if (launch->known.values[which])
            fprintf(out, "%s%s=%s", ftell(out) ? " " : "", placeholder_variable(which),
                    word_quoted(launch->known.values[which], arena));
    return draft_end(&draft, arena);
}

void case_record_command(struct case_run *run, const struct launch *launch)
{
    struct case_report *report = &run->report;
    const struct process *process = &launch->process;
    report->crashed |=
        !report->summary && process->ended && (process->report.signal || process->report.exit_status);
    if (report->command_count < CASE_COMMANDS_MAX)
        report->commands[report->command_count++] =
            (struct command_report){launch->key,
                                    launch->line,
                                    process->output,
                                    launch_as_typed(launch, &run->arena),
                                    environment_of(launch, &run->arena),
                                    launch->known.values[PLACE_SEED]};
}

bool case_finish_command(struct case_run *run, struct launch *launch)
{
    if (!launch_is_running(launch))
        return true;
    struct error err;
    int code = launch_finish(launch, &err);
    case_record_command(run, launch);
    return !code || case_conclude(run, CASE_FAIL, "%s", err.message);
}

bool case_run_command(struct case_run *run, struct launch *launch)
{
    struct error err;
    bool going = !launch_start(launch, &run->arena, &err) || case_error(run, &err);
    while (going && !process_poll(&launch->process, POLL_MILLISECONDS))
        going = case_may_go_on(run, NULL);
    return case_finish_command(run, launch) && going;
}
