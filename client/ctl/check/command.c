#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/report_files.h"
#include "client/ctl/check/runner.h"
#include "client/ctl/check/selection.h"
#include "client/ctl/ctl.h"
#include "client/ctl/launch/seeds.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/terminal.h"

#define SEED_OF_THE_SUITE UINT32_MAX

struct request {
    const char *suite, *folder; /* the second is absolute */
    struct run_options run;
    struct report_files reports;
    struct selection selection;
    double timeout;
    uint32_t seed;
    bool list;
};

static int option_exclude(const char *text, void *target, struct error *err)
{
    struct selection *selection = target;
    return option_text(text, &selection->excluded[selection->excluded_count++], err);
}

static int parse(struct ctl *ctl, struct request *request, struct arena *arena)
{
    const struct cli_option options[] = {
        {"update", NULL, option_bool, &request->run.update, "bless goldens, references and baselines"},
        {"strict", NULL, option_bool, &request->run.strict,
         "fail a case that has none yet, rather than skip it"},
        {"junit", "OUT.xml", option_text, &request->reports.paths[REPORT_JUNIT], "write JUnit XML"},
        {"html", "OUT.html", option_text, &request->reports.paths[REPORT_HTML],
         "write a report, with its pictures inside it"},
        {"gate", "GATE", option_gate, &request->selection.gate, "only cases with this gate"},
        {"exclude", "CASE", option_exclude, &request->selection, "leave these out; may be repeated"},
        {"list", NULL, option_bool, &request->list, "list the cases, and run nothing"},
        verbose_option(&request->run.verbose),
        {"jobs", "N", option_count, &request->run.jobs, "cases to run at once (default: 1)"},
        {"timeout", "S", option_positive, &request->timeout,
         "seconds for each case, whatever the suite says"},
        {"seed", "N", option_test_seed, &request->seed, "other noise for the compare and furnace cases"},
        {"work-dir", "DIR", option_text, &request->run.work_dir,
         "where failed cases' files stay (default: $TMPDIR)"},
        {NULL},
    };
    size_t bytes = (size_t)ctl->argc * sizeof(char *);
    char **as_typed = arena_copy(arena, ctl->argv, bytes + sizeof(char *));
    request->selection.excluded = arena_allocate(arena, bytes);
    if (ctl_parse(ctl, options, NULL)) {
        report_files_salvage(&request->reports, as_typed, arena);
        return ctl->err.code;
    }
    if (request->list)
        request->reports = (struct report_files){0};
    request->suite = ctl->operands.words[0];
    request->selection.wanted = (const char *const *)ctl->operands.words + 1;
    request->selection.wanted_count = (size_t)ctl->operands.count - 1;
    return PARITY_OK;
}

static void override_keys(const struct request *request, struct suite *suite)
{
    for (struct suite_case *item = suite->cases; item < suite->cases + suite->count; item++) {
        if (request->timeout > 0)
            item->timeout = request->timeout;
        if (request->seed != SEED_OF_THE_SUITE && item->gate->needs_daemon)
            item->seed = request->seed;
    }
}

static enum exit_status list_cases(const struct suite *suite, bool as_json)
{
    json_t *cases = json_array();
    for (const struct suite_case *item = suite->cases; item < suite->cases + suite->count; item++) {
        json_array_append_new(cases, json_pack("{so ss so so so}", "name", json_text(item->name), "gate",
                                               item->gate->name, "scene", json_text(item->scene), "stored",
                                               json_text(item->stored), "command", json_text(item->command)));
        if (!as_json) {
            printf("%-13s ", item->gate->name);
            print_plain(stdout, item->name, strlen(item->name));
            putchar('\n');
        }
    }
    if (as_json)
        json_print(json_pack("{sO}", "cases", cases));
    json_decref(cases);
    return EXIT_PASS;
}

static enum exit_status report(struct ctl *ctl, const struct request *request, struct suite_run *run)
{
    static const enum exit_status statuses[CASE_STATUSES] = {[CASE_PASS] = EXIT_PASS,
                                                             [CASE_SKIPPED] = EXIT_PASS,
                                                             [CASE_FAIL] = EXIT_FAIL,
                                                             [CASE_ERROR] = EXIT_ERROR,
                                                             [CASE_UNDECIDED] = EXIT_UNDECIDED};
    progress_clear();
    if (!ctl->json && !interruption())
        suite_print_ending(stdout, &run->report);
    if (report_files_write(&request->reports, &run->report, &run->arena, &ctl->err))
        return EXIT_ERROR;
    if (ctl->json)
        json_print(suite_json(&run->report));
    if (fflush(stdout) == 0 && !ferror(stdout))
        return statuses[suite_status(&run->report)];
    error_format(&ctl->err, PARITY_EIO, "cannot write the output: %s", strerror(errno));
    return EXIT_ERROR;
}

/* Paths on the command line start from where the user is, and those in the suite from its folder. */
static int enter_suite_folder(struct request *request, struct arena *arena, struct error *err)
{
    const char *path = request->suite;
    request->run.work_dir = canonical_path(request->run.work_dir, arena);
    struct invocation *invocation = &request->run.invocation;
    *invocation = (struct invocation){
        strchr(program_invocation_name, '/') ? canonical_path(program_invocation_name, arena)
                                             : program_invocation_name,
        .timeout = request->timeout,
        .seed = request->seed == SEED_OF_THE_SUITE ? NULL : arena_format(arena, "%u", request->seed)};
    int length = (int)(basename(path) - path);
    if (length > 0 && chdir(arena_format(arena, "%.*s", length, path)) != 0)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", path, strerror(errno));
    request->folder = canonical_path(".", arena);
    invocation->suite = arena_format(arena, "%s/%s", request->folder, basename(path));
    return PARITY_OK;
}

static enum exit_status run_check(struct ctl *ctl)
{
    struct arena arena = {0};
    struct suite suite = {0};
    struct suite_run run = {0};
    struct request request = {"parityctl check", .run = {.jobs = 1, .work_dir = temporary_folder()},
                              .seed = SEED_OF_THE_SUITE};
    struct error *err = &ctl->err;
    enum exit_status status = EXIT_ERROR;
    bool ready = !parse(ctl, &request, &arena) &&
                 !report_files_begin(&request.reports, request.suite, &arena, err) &&
                 !enter_suite_folder(&request, &arena, err) && !suite_read(request.suite, &suite, err) &&
                 !selection_apply(&request.selection, &suite, err);
    run.report = (struct suite_report){request.suite, .started = clock_wall(), .folder = request.folder,
                                       .filter = request.selection.description};
    if (ready) {
        *err = (struct error){0}; /* the cases report their own */
        override_keys(&request, &suite);
        request.run.illustrated = request.reports.paths[REPORT_HTML];
        request.run.lines = ctl->json ? NULL : stdout;
        if (request.list)
            status = list_cases(&suite, ctl->json);
        else if (!suite_run(&suite, &request.run, &run, err))
            status = report(ctl, &request, &run);
    }
    /* A signal may also come after the last case has passed. */
    if (err->code || (interruption() && status != EXIT_ERROR))
        report_files_write_error(&request.reports, run.report, err->code ? err->message : "interrupted",
                                 &arena);
    suite_run_finish(&run);
    arena_finish(&suite.arena);
    arena_finish(&arena);
    if (interruption())
        interruption_obey("interrupted; the commands have been stopped");
    return status;
}

const struct command command_check = {
    "check",
    "SUITE.ini [CASE...] [--update] [--junit OUT.xml] [--html OUT.html]",
    "run a renderer's regression suite",
    "Runs each case's command, in the suite file's folder, and applies its gate. A CASE is a name, else a\n"
    "section, else a pattern with * and ?. Nothing but --update writes a golden, reference or baseline.\n\n"
    "  [looks]                          # a case for each scene: looks/NAME\n"
    "  gate = golden\n"
    "  scenes = scenes/*.xml\n"
    "  command = ./render {scene} --seed {seed} -o {output}\n\n"
    "Keys, in a case or in [defaults]:\n"
    "  any gate      gate, command, scenes, timeout, warmup, seed, skip\n"
    "  golden        golden, output, and the options of 'parityctl golden'\n"
    "  furnace       batches, batch-timeout, extension, output, max-batches, and the options of\n"
    "                'parityctl furnace'\n"
    "  compare       those, reference, reference-command, and the options of 'parityctl compare'\n"
    "  instructions  baseline, max-drift, functions, objects, toolchain, toolchain-command\n"
    "In commands: {name} {scene} {stem} {output} {seed} {batch} {warmup} {job} {socket}\n\n"
    "Exit status: 2 if a case could not be judged, else 1 if one failed, else 3 if one is undecided, else 0.",
    1,
    INT_MAX,
    run_check,
};
