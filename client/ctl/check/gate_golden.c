/* The command writes one picture, which must match its golden. */
#include "base/figures.h"
#include "base/util.h"
#include "client/ctl/check/case_pictures.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/golden_gate.h"
#include "report/golden.h"
#include "report/notes.h"

static const struct cli_option *begin(struct suite_case *item, struct arena *arena)
{
    item->settings = arena_copy(arena, &GOLDEN_DEFAULTS, sizeof(struct golden_settings));
    struct golden_options options = golden_options_for(item->settings);
    const struct cli_option own[] = {
        {"golden", "PATH", option_text, &item->stored},
        {"output", "PATH", option_text, &item->output},
        {NULL},
    };
    return OPTIONS_JOIN(arena, own, options.table);
}

static const char *extension_of(const char *path)
{
    const char *dot = path ? strrchr(basename(path), '.') : NULL;
    return dot ? dot : ".png";
}

static int settle(struct suite_case *item, struct arena *arena, struct error *err)
{
    (void)err;
    if (!item->stored)
        item->stored = arena_format(arena, "golden/%s%s", item->name, extension_of(item->output));
    return PARITY_OK;
}

static int try_reading(const char *path, const char *layer, struct error *err)
{
    struct raster raster;
    int code = raster_read(path, layer, &raster, err);
    raster_finish(&raster);
    return code;
}

/* A sound picture that this machine or build cannot read says nothing against the renderer. */
static bool is_our_shortcoming(int code)
{
    return code == PARITY_ENOMEM || code == PARITY_EVERSION;
}

static const char *record_result(struct case_run *run, struct golden_result *result)
{
    char summary[GOLDEN_SUMMARY_BYTES];
    struct draft draft;
    golden_summarise(result, summary);
    run->report.picture = result->diff_path;
    run->report.result = golden_json(result);
    json_array_extend(run->report.notes, json_object_get(run->report.result, "notes"));
    result->diff_path = NULL; /* the report shows it in its own way */
    golden_print(draft_begin(&draft), result);
    case_set_details(run, draft_end(&draft, &run->arena));
    return arena_format(&run->arena, "%s", summary);
}

static void check(struct case_run *run, const char *actual)
{
    const struct golden_settings *settings = run->item->settings;
    struct golden_result result;
    struct error err, unused;
    if (!golden_compare_files(run->item->stored, actual, settings, case_file(run, "diff.png"), &result, &err))
        case_conclude(run, result.verdict == PARITY_PASS ? CASE_PASS : CASE_FAIL, "%s",
                      record_result(run, &result));
    else if (err.code == PARITY_EMISMATCH ||
             (!is_our_shortcoming(err.code) && try_reading(actual, settings->layer, &unused)))
        case_conclude(run, CASE_FAIL, "%s", err.message);
    else
        case_error(run, &err);
    if (!run->report.result)
        run->report.picture = result.diff_path;
}

static const char *describe_change(struct case_run *run, const struct golden_metrics *metrics)
{
    if (!golden_is_finite(metrics))
        return "the old one had NaN or Inf";
    return arena_format(&run->arena, "%zu pixel%s, SSIM %s, max delta E %s", (size_t)metrics->changed,
                        metrics->changed == 1 ? "" : "s", number(metrics->ssim, 6).text,
                        number(metrics->max_delta_e, 3).text);
}

/* A golden whose pixels are the same is left alone, whatever dates its file holds. */
static void bless(struct case_run *run, const char *actual)
{
    struct golden_settings exact = GOLDEN_DEFAULTS;
    exact.tier = TIER_EXACT;
    exact.layer = ((const struct golden_settings *)run->item->settings)->layer;
    struct golden_result result;
    struct error err;
    int code = golden_compare_files(actual, actual, &exact, NULL, &result, &err);
    if (is_our_shortcoming(code)) {
        case_error(run, &err);
        return;
    }
    if (code || result.verdict != PARITY_PASS) {
        case_conclude(run, CASE_FAIL, "%s%s",
                      code ? "" : "not blessed: ", code ? err.message : record_result(run, &result));
        return;
    }
    notes_on_picture(run->report.notes, actual, &result.inputs[1]);
    if (golden_compare_files(run->item->stored, actual, &exact, case_file(run, "diff.png"), &result, &err)) {
        run->report.picture = result.diff_path;
        case_bless(run, actual, err.message);
    } else {
        run->report.picture = result.diff_path;
        case_bless(run, actual, result.verdict == PARITY_PASS ? NULL : describe_change(run, &result.metrics));
    }
}

static void run_case(struct case_run *run)
{
    const struct suite_case *item = run->item;
    if (!run->blesses && !case_stored_is_usable(run, "golden"))
        return;
    const char *actual =
        item->output ? item->output
                     : case_file(run, arena_format(&run->arena, "actual%s", extension_of(item->stored)));
    struct launch *launch = case_command(run, "command", item->command, actual);
    if (!case_run_command(run, launch) && !case_was_cut_short(run))
        return;
    struct error err;
    if (is_missing(actual))
        case_conclude(run, CASE_FAIL, "the command wrote no picture at %s",
                      item->output ? actual : "{output}");
    else if (launch_check_fresh(launch, actual, &err))
        case_conclude(run, CASE_FAIL, "%s", err.message);
    else {
        (run->blesses ? bless : check)(run, actual);
        case_show_actual(run, actual, ((const struct golden_settings *)item->settings)->layer);
    }
}

const struct gate gate_golden = {"golden", .begin = begin, .settle = settle, .run = run_case};
