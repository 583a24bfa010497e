/* The command's instruction count must stay near its baseline. Fewer fails too: a baseline left too high
 * would let a later slowdown through. */
#include <ctype.h>
#include <math.h>

#include "base/util.h"
#include "client/ctl/check/callgrind.h"
#include "client/ctl/check/function_counts.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/records.h"
#include "report/json.h"

#define TOOLCHAIN_BYTES 256
#define OLD_BASELINE_NOTE                                                                                    \
    "  note       it forks or execs, which parity's first release miscounted; that matters only for "        \
    "a baseline made with it\n"

struct instruction_settings {
    const char *functions, *objects;
    const char *toolchain, *toolchain_command;
    double max_drift;
    struct callgrind_scope scope;
};

static const struct cli_option *begin(struct suite_case *item, struct arena *arena)
{
    struct instruction_settings *settings = item->settings = arena_allocate(arena, sizeof *settings);
    *settings =
        (struct instruction_settings){.functions = "", .objects = "", .toolchain = "", .max_drift = 0.01};
    item->stored = "instructions.json";
    const struct cli_option own[] = {
        {"baseline", "PATH", option_text, &item->stored},
        {"max-drift", "", option_share, &settings->max_drift},
        {"functions", "", option_text, &settings->functions},
        {"objects", "", option_text, &settings->objects},
        {"toolchain", "", option_text, &settings->toolchain},
        {"toolchain-command", "", option_text, &settings->toolchain_command},
        {NULL},
    };
    return OPTIONS_JOIN(arena, own);
}

static char **split_words(const char *list, struct arena *arena)
{
    char *rest = arena_format(arena, "%s", list);
    char **words = arena_allocate(arena, (strlen(list) + 1) * sizeof *words);
    for (size_t count = 0; (words[count] = strtok_r(rest, ", \t", &rest));)
        count++;
    return words;
}

static int settle(struct suite_case *item, struct arena *arena, struct error *err)
{
    struct instruction_settings *settings = item->settings;
    settings->scope = (struct callgrind_scope){split_words(settings->functions, arena),
                                               split_words(settings->objects, arena)};
    if (settings->max_drift >= 1)
        return error_set(err, PARITY_EINVAL, "a max-drift of %g is %g%%; did you mean %g%%?",
                         settings->max_drift, 100 * settings->max_drift, settings->max_drift);
    return PARITY_OK;
}

/* Appends the file's words, one space apart. Returns whether there were some, and they fitted. */
static bool append_words(const char *path, char key[TOOLCHAIN_BYTES])
{
    FILE *file = fopen(path, "re");
    size_t length = strlen(key), before = length;
    bool gap = length > 0;
    for (int c; file && length + 2 < TOOLCHAIN_BYTES && (c = getc(file)) != EOF;
         gap = isspace(c) && length > 0) {
        if (gap && !isspace(c))
            key[length++] = ' ';
        if (!isspace(c))
            key[length++] = (char)c;
    }
    key[length] = '\0';
    if (file)
        fclose(file);
    return length > before && length + 2 < TOOLCHAIN_BYTES;
}

static bool find_toolchain(struct case_run *run, char key[TOOLCHAIN_BYTES])
{
    const struct instruction_settings *settings = run->item->settings;
    copy_text(key, TOOLCHAIN_BYTES,
              settings->toolchain[0] || settings->toolchain_command ? settings->toolchain : "any");
    if (!settings->toolchain_command)
        return true;
    const char *printed = case_file(run, "toolchain");
    struct launch *launch = case_command(run, "toolchain-command", settings->toolchain_command, printed);
    launch->keeps_stdout = true;
    return case_run_command(run, launch) &&
           (append_words(printed, key) ||
            case_conclude(run, CASE_ERROR,
                          "the toolchain-command must print a name of 1 to %d bytes on stdout",
                          TOOLCHAIN_BYTES - 3));
}

static bool count_instructions(struct case_run *run, struct instruction_count *count)
{
    const struct instruction_settings *settings = run->item->settings;
    struct callgrind callgrind;
    struct error err;
    if (callgrind_init(&callgrind, &settings->scope, run->folder, &run->arena, &err))
        return case_error(run, &err);
    struct launch *launch = case_command(run, "command", run->item->command, case_file(run, "output"));
    launch->launcher = callgrind.launcher;
    launch->variable = callgrind.variable;
    bool counted = case_run_command(run, launch) &&
                   (!callgrind_count(&callgrind, &run->arena, count, &err) || case_error(run, &err));
    callgrind_finish(&callgrind);
    return counted;
}

static void bless(struct case_run *run, const char *toolchain, const struct instruction_count *count,
                  uint64_t baseline, const char *finding)
{
    const struct suite_case *item = run->item;
    struct error err;
    if (make_parent_folders(item->stored, &err) || functions_store(run, toolchain, count, &err) ||
        baseline_write(item->stored, toolchain, item->name, count->total, &err))
        case_error(run, &err);
    else
        case_conclude(run, CASE_UPDATED, "%s %s: %s", baseline ? "changed" : "added to", item->stored,
                      finding);
}

static void judge(struct case_run *run, const char *toolchain, struct instruction_count counted,
                  uint64_t baseline)
{
    uint64_t count = counted.total;
    const struct suite_case *item = run->item;
    double limit = ((const struct instruction_settings *)item->settings)->max_drift;
    double drift = baseline ? ((double)count - (double)baseline) / (double)baseline : NAN;
    const char *finding = arena_format(&run->arena, "%s instructions", grouped(count, &run->arena));
    if (baseline)
        finding = arena_format(&run->arena, "%s, %+.2f%% from %s", finding, 100 * drift,
                               grouped(baseline, &run->arena));
    bool fails = !run->blesses && fabs(drift) > limit;
    run->report.details =
        arena_format(&run->arena, "%s\n  allowed    %g%% either way\n  toolchain  %s\n%s", finding,
                     100 * limit, toolchain, fails && counted.forks_or_execs ? OLD_BASELINE_NOTE : "");
    run->report.result =
        json_pack("{sI so so sf so}", "instructions", (json_int_t)count, "baseline",
                  baseline ? json_integer((json_int_t)baseline) : json_null(), "drift",
                  json_number_or_null(drift), "max_drift", limit, "toolchain", json_text(toolchain));
    if (fails || (run->blesses && baseline && count != baseline))
        functions_report(run, toolchain, &counted, baseline);
    if (fails)
        case_conclude(run, CASE_FAIL, "%s (at most %g%% either way)%s", finding, 100 * limit,
                      drift < 0 ? "; --update keeps the gain" : "");
    else if (run->blesses && count != baseline)
        bless(run, toolchain, &counted, baseline, finding);
    else
        case_conclude(run, CASE_PASS, "%s", finding);
}

static void run_case(struct case_run *run)
{
    char toolchain[TOOLCHAIN_BYTES], others[2 * TOOLCHAIN_BYTES];
    uint64_t baseline;
    struct error err;
    if (!find_toolchain(run, toolchain))
        return;
    struct instruction_count count = {.functions = json_object()};
    if (baseline_read(run->item->stored, toolchain, run->item->name, &baseline, others, sizeof others, &err))
        case_error(run, &err);
    else if (!baseline && !run->blesses)
        case_lacks(run, arena_format(&run->arena, "baseline for the toolchain '%s' in %s%s%s", toolchain,
                                     run->item->stored, others[0] ? ", only for " : "", others));
    else if (count_instructions(run, &count))
        judge(run, toolchain, count, baseline);
    json_decref(count.functions);
}

const struct gate gate_instructions = {"instructions", .shares_stored = true, .begin = begin,
                                       .settle = settle, .run = run_case};
