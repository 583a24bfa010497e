#include "client/ctl/check/runner.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/thread_pool.h"
#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/progress.h"
#include "client/ctl/launch/private_daemon.h"

#define WIDEST_ALIGNED_NAME 40

struct round {
    struct case_run *cases;
    const struct invocation *invocation;
    bool blessing; /* cases that share a stored file check against it only after one of them has written it */
    pthread_mutex_t shared_outputs;
};

static void apply_gate(struct case_run *run)
{
    struct error err;
    run->started = clock_monotonic();
    if (run->item->skip)
        case_conclude(run, CASE_SKIPPED, "skip = %s", run->item->skip);
    else if (make_parent_folders(case_file(run, ""), &err))
        case_error(run, &err);
    else
        run->item->gate->run(run);
    run->report.seconds = clock_monotonic() - run->started;
}

/* Then its folder stays even if it is empty, so that the command can be pasted. */
static bool is_in_a_command(const struct case_run *run)
{
    for (size_t i = 0; i < run->report.command_count; i++)
        if (strstr(run->report.commands[i].ran, basename(run->folder)))
            return true;
    return false;
}

static void run_one(void *context, size_t number)
{
    struct round *round = context;
    struct case_run *run = &round->cases[number];
    if (run->blesses != round->blessing)
        return;
    if (run->item->shares_output)
        pthread_mutex_lock(&round->shared_outputs);
    if (!interruption())
        apply_gate(run);
    if (run->item->shares_output)
        pthread_mutex_unlock(&round->shared_outputs);

    bool cut_short = !run->report.summary;
    if (cut_short) {
        run->report.status = CASE_ERROR;
        run->report.summary = "interrupted";
    } else {
        progress_done(run->progress, number, &run->report);
    }
    rerun_describe(round->invocation, run);
    bool worth_keeping = !cut_short && (case_status_is_bad(run->report.status) || run->report.picture);
    if (!worth_keeping)
        remove_tree(run->folder);
    else if (is_in_a_command(run) || (rmdir(run->folder) != 0 && errno != ENOENT))
        run->report.folder = run->folder;
}

/* Plain enough for any command, and recognisable. */
static const char *folder_for(const char *parent, size_t number, const char *name, struct arena *arena)
{
    char plain[48];
    copy_text(plain, sizeof plain, name);
    for (char *c = plain; *c; c++)
        if (!isalnum((unsigned char)*c))
            *c = '-';
    return arena_format(arena, "%s/%zu-%s", parent, number + 1, plain);
}

static void choose_who_blesses(struct suite_run *run)
{
    const char **places = arena_allocate(&run->arena, run->report.count * sizeof *places);
    for (size_t i = 0; i < run->report.count; i++) {
        const struct suite_case *item = run->cases[i].item;
        places[i] = item->skip || item->read_only ? NULL : canonical_path(item->stored, &run->arena);
        run->cases[i].blesses = places[i] != NULL;
        for (size_t j = 0; places[i] && !item->gate->shares_stored && j < i; j++)
            run->cases[i].blesses &= !places[j] || strcmp(places[i], places[j]) != 0;
    }
}

static void run_cases(const struct suite *suite, const struct run_options *options, const char *folder,
                      const char *socket, struct suite_run *run)
{
    struct progress progress = {PTHREAD_MUTEX_INITIALIZER, options->lines, .total = suite->count};
    progress.notes = arena_allocate(&run->arena, suite->count * sizeof *progress.notes);
    const struct case_report **reports = arena_allocate(&run->arena, suite->count * sizeof(void *));
    run->cases = arena_allocate(&run->arena, suite->count * sizeof *run->cases);
    for (size_t i = 0; i < suite->count; i++) {
        const struct suite_case *item = &suite->cases[i];
        run->cases[i] = (struct case_run){item,
                                          i,
                                          .updating = options->update,
                                          .strict = options->strict,
                                          .verbose = options->verbose,
                                          .illustrated = options->illustrated,
                                          .socket = socket,
                                          .progress = &progress,
                                          .folder = folder_for(folder, i, item->name, &run->arena),
                                          .report = {item->name, item->section, item->gate->name, item->scene,
                                                     item->stored, .notes = json_array()}};
        reports[i] = &run->cases[i].report;
        progress.name_width = MAX(progress.name_width, (int)strnlen(item->name, WIDEST_ALIGNED_NAME));
    }
    run->report.cases = reports;
    run->report.count = suite->count;
    if (options->update)
        choose_who_blesses(run);

    double started = clock_monotonic();
    struct thread_pool *pool = thread_pool_create((unsigned)MIN(options->jobs, suite->count));
    struct round round = {run->cases, &options->invocation, true, PTHREAD_MUTEX_INITIALIZER};
    parallel_for(pool, suite->count, run_one, &round);
    round.blessing = false;
    parallel_for(pool, suite->count, run_one, &round);
    thread_pool_destroy(pool);
    run->report.seconds = clock_monotonic() - started;
}

static bool needs_daemon(const struct suite *suite)
{
    for (size_t i = 0; i < suite->count; i++)
        if (suite->cases[i].gate->needs_daemon && !suite->cases[i].skip)
            return true;
    return false;
}

int suite_run(const struct suite *suite, const struct run_options *options, struct suite_run *run,
              struct error *err)
{
    interruption_catch();
    const char *folder;
    if (make_work_folder(options->work_dir, "parity-check", &run->arena, &folder, err))
        return err->code;

    int code = PARITY_OK;
    struct private_daemon daemon;
    if (!needs_daemon(suite)) {
        run_cases(suite, options, folder, NULL, run);
    } else if (!(code = private_daemon_start(&daemon, err))) {
        run_cases(suite, options, folder, daemon.socket, run);
        private_daemon_stop(&daemon);
    }
    rmdir(folder);
    return code;
}

void suite_run_finish(struct suite_run *run)
{
    for (size_t i = 0; i < run->report.count; i++) {
        json_decref(run->cases[i].report.result);
        json_decref(run->cases[i].report.notes);
        arena_finish(&run->cases[i].arena);
    }
    arena_finish(&run->arena);
}
