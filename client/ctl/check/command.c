#include <errno.h>
#include <fnmatch.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/runner.h"
#include "client/ctl/ctl.h"
#include "report/escape.h"
#include "report/json.h"
#include "report/terminal.h"

#define SEED_OF_THE_SUITE UINT32_MAX

struct request {
    struct run_options run;
    const char *junit, *html;
    const struct gate *gate;
    const char **excluded;
    size_t excluded_count;
    double timeout;
    uint32_t seed;
    bool list;
};

static int option_exclude(const char *text, void *target, struct error *err)
{
    struct request *request = target;
    return option_text(text, &request->excluded[request->excluded_count++], err);
}

static int parse(struct ctl *ctl, struct request *request)
{
    const struct cli_option options[] = {
        {"update", NULL, option_bool, &request->run.update, "bless goldens, references and baselines"},
        {"strict", NULL, option_bool, &request->run.strict,
         "fail a case that has none yet, rather than skip it"},
        {"junit", "OUT.xml", option_text, &request->junit, "write JUnit XML"},
        {"html", "OUT.html", option_text, &request->html, "write a report, with its pictures inside it"},
        {"gate", "GATE", option_gate, &request->gate, "only cases with this gate"},
        {"exclude", "CASE", option_exclude, request, "leave these out; may be repeated"},
        {"list", NULL, option_bool, &request->list, "list the cases, and run nothing"},
        {"jobs", "N", option_count, &request->run.jobs, "cases to run at once (default: 1)"},
        {"timeout", "S", option_positive, &request->timeout,
         "seconds for each case, whatever the suite says"},
        {"seed", "N", option_seed, &request->seed, "other noise for the compare and furnace cases"},
        {"work-dir", "DIR", option_text, &request->run.work_dir,
         "where failed cases' files stay (default: $TMPDIR)"},
        {NULL},
    };
    return ctl_parse(ctl, options, NULL);
}

static bool matches(const struct suite_case *item, const char *pattern)
{
    return strcmp(pattern, item->name) == 0 || strcmp(pattern, item->section) == 0 ||
           fnmatch(pattern, item->name, FNM_LEADING_DIR) == 0;
}

static bool matches_any(const struct suite_case *item, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches(item, patterns[i]))
            return true;
    return false;
}

/* A mistyped name must not turn into a run that checks nothing, or that blesses what was to be left alone. */
static int check_patterns(const struct suite *suite, const char *const *patterns, size_t count,
                          struct error *err)
{
    for (size_t i = 0; i < count; i++) {
        size_t at = 0;
        while (at < suite->count && !matches(&suite->cases[at], patterns[i]))
            at++;
        if (at == suite->count)
            return error_set(err, PARITY_EINVAL, "no case matches '%s'; --list shows them", patterns[i]);
    }
    return PARITY_OK;
}

static int choose_cases(struct ctl *ctl, const struct request *request, struct suite *suite)
{
    const char *const *wanted = (const char *const *)ctl->operands.words + 1;
    size_t wanted_count = (size_t)ctl->operands.count - 1, kept = 0;
    if (check_patterns(suite, wanted, wanted_count, &ctl->err) ||
        check_patterns(suite, request->excluded, request->excluded_count, &ctl->err))
        return ctl->err.code;
    for (size_t i = 0; i < suite->count; i++) {
        struct suite_case item = suite->cases[i];
        if (request->timeout > 0)
            item.timeout = request->timeout;
        if (request->seed != SEED_OF_THE_SUITE && item.gate->needs_daemon)
            item.seed = request->seed;
        if ((!wanted_count || matches_any(&item, wanted, wanted_count)) &&
            !matches_any(&item, request->excluded, request->excluded_count) &&
            (!request->gate || item.gate == request->gate))
            suite->cases[kept++] = item;
    }
    suite->count = kept;
    return kept ? PARITY_OK
                : error_set(&ctl->err, PARITY_EINVAL, "the filters leave no case; --list shows them");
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

static int write_report(const char *path, void (*print)(FILE *, const struct suite_report *),
                        struct suite_run *run, struct error *err)
{
    if (!path)
        return PARITY_OK;
    struct draft draft;
    print(draft_begin(&draft), &run->report);
    const char *text = draft_end(&draft, &run->arena);
    return make_parent_folders(path, err) ? err->code : atomic_file_write(path, text, draft.length, err);
}

static enum exit_status report(struct ctl *ctl, const struct request *request, struct suite_run *run)
{
    static const enum exit_status statuses[CASE_STATUSES] = {[CASE_PASS] = EXIT_PASS,
                                                             [CASE_FAIL] = EXIT_FAIL,
                                                             [CASE_ERROR] = EXIT_ERROR,
                                                             [CASE_UNDECIDED] = EXIT_UNDECIDED};
    run->report.path = ctl->operands.words[0];
    progress_clear();
    if (!ctl->json && !interruption())
        suite_print_ending(stdout, &run->report);
    /* After an interruption too, or an earlier run's reports would stand for this one. */
    if (write_report(request->junit, suite_print_junit, run, &ctl->err) ||
        write_report(request->html, suite_print_html, run, &ctl->err))
        return EXIT_ERROR;
    if (ctl->json)
        json_print(suite_json(&run->report));
    return statuses[suite_status(&run->report)];
}

/* Paths on the command line start from where the user is, and those in the suite from its folder. */
static int enter_suite_folder(const char *path, struct request *request, struct arena *arena,
                              struct error *err)
{
    const char *temporary = getenv("TMPDIR");
    if (!request->run.work_dir)
        request->run.work_dir = temporary && temporary[0] ? temporary : "/tmp";
    request->run.work_dir = canonical_path(request->run.work_dir, arena);
    request->junit = canonical_path(request->junit, arena);
    request->html = canonical_path(request->html, arena);
    int length = (int)(basename(path) - path);
    if (length > 0 && chdir(arena_format(arena, "%.*s", length, path)) != 0)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", path, strerror(errno));
    return PARITY_OK;
}

static enum exit_status run_check(struct ctl *ctl)
{
    struct arena arena = {0};
    struct suite suite = {0};
    struct suite_run run = {0};
    struct request request = {.run.jobs = 1, .seed = SEED_OF_THE_SUITE};
    request.excluded = arena_allocate(&arena, (size_t)ctl->argc * sizeof *request.excluded);
    struct error *err = &ctl->err;
    enum exit_status status = EXIT_ERROR;
    if (!parse(ctl, &request) && !enter_suite_folder(ctl->operands.words[0], &request, &arena, err) &&
        !suite_read(ctl->operands.words[0], &suite, err) && !choose_cases(ctl, &request, &suite)) {
        *err = (struct error){0}; /* the cases report their own */
        request.run.lines = ctl->json ? NULL : stdout;
        if (request.list)
            status = list_cases(&suite, ctl->json);
        else if (!suite_run(&suite, &request.run, &run, err))
            status = report(ctl, &request, &run);
    }
    suite_run_finish(&run);
    arena_finish(&suite.arena);
    arena_finish(&arena);
    if (interruption()) {
        /* Dying of the signal tells a calling script to stop too. */
        fputs("parityctl: interrupted; the commands have been stopped\n", stderr);
        signal(interruption(), SIG_DFL);
        raise(interruption());
    }
    return status;
}

const struct command command_check = {
    "check",
    "SUITE.ini [CASE...] [--update] [--junit OUT.xml] [--html OUT.html]",
    "run a renderer's regression suite",
    "Runs each case's command, in the suite file's folder, and applies its gate. A CASE is a name, a\n"
    "section or a pattern with * and ?. Nothing but --update writes a golden, reference or baseline.\n\n"
    "  [looks]                          # a case for each scene: looks/NAME\n"
    "  gate = golden\n"
    "  scenes = scenes/*.xml\n"
    "  command = ./render {scene} --seed {seed} -o {output}\n\n"
    "Keys, in a case or in [defaults]:\n"
    "  any gate      gate, command, scenes, timeout, warmup, seed, skip\n"
    "  golden        golden, output, and the options of 'parityctl golden'\n"
    "  compare       reference, reference-command, and those of furnace but expected\n"
    "  furnace       output, spp, layer, max-batches, and the options of 'parityctl furnace'\n"
    "  instructions  baseline, max-drift, functions, objects, toolchain, toolchain-command\n"
    "In commands: {name} {scene} {stem} {output} {seed} {warmup} {job} {socket}\n\n"
    "Exit status: 2 if a case could not be judged, else 1 if one failed, else 3 if one is undecided, else 0.",
    1,
    INT_MAX,
    run_check,
};
