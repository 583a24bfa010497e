#include "client/ctl/check/golden_update.h"

#include "base/figures.h"
#include "client/ctl/check/golden_case.h"
#include "client/ctl/check/records.h"
#include "client/ctl/golden_folders.h"
#include "report/notes.h"

/* A golden whose judged pixels are the same is left alone, whatever dates its file holds. */
static struct golden_request exact_request(const struct case_run *run)
{
    struct golden_request exact = golden_case_of(run)->request;
    exact.settings = golden_defaults();
    exact.settings.tier = TIER_EXACT;
    return exact;
}

/* Whether it could ever pass. */
static bool may_be_golden(struct case_run *run, const char *actual)
{
    struct golden_request exact = exact_request(run);
    struct golden_report report;
    struct error err;
    if (golden_compare_files(actual, actual, &exact, NULL, &run->arena, &report, &err)) {
        golden_case_refuse(run, &report, &err);
        return false;
    }
    if (report.verdict != PARITY_PASS) {
        const char *summary = golden_case_record(run, &report);
        run->report.stored = run->item->stored;
        return case_conclude(run, CASE_FAIL, "not blessed: %s", summary);
    }
    notes_on_picture(run->report.notes, actual, &report.shown->result.inputs[SIDE_ACTUAL]);
    return true;
}

static const char *describe_change(struct case_run *run, const struct golden_report *report)
{
    if (!report->shown || !golden_layer_fails(report->shown))
        return "it has other layers";
    const struct golden_metrics *metrics = &report->shown->result.metrics;
    const char *layer =
        report->by_layers ? arena_format(&run->arena, "most in layer %s, ", report->shown->name) : "";
    if (!golden_is_finite(metrics))
        return "the old one had NaN or Inf";
    return arena_format(&run->arena, "%s%zu pixel%s, SSIM %s, max delta E %s", layer,
                        (size_t)metrics->changed, metrics->changed == 1 ? "" : "s",
                        number(metrics->ssim, 6).text, number(metrics->max_delta_e, 3).text);
}

/* NULL if there is none. The case's first change gets the picture. */
static const char *change_from(struct case_run *run, const char *golden, const char *actual)
{
    struct golden_request exact = exact_request(run);
    struct golden_report report;
    struct error err;
    int code =
        golden_compare_files(golden, actual, &exact, run->report.picture ? NULL : case_file(run, "diff.png"),
                             &run->arena, &report, &err);
    if (report.diff_path)
        run->report.picture = report.diff_path;
    if (code)
        return arena_format(&run->arena, "%s", err.message);
    return report.verdict == PARITY_PASS ? NULL : describe_change(run, &report);
}

void golden_update_file(struct case_run *run, const char *actual)
{
    if (may_be_golden(run, actual))
        case_bless(run, actual, change_from(run, run->item->stored, actual));
}

/* Returns whether one is needed, and says which came nearest. */
static bool needs_alternative(struct case_run *run, const struct words *usable, const char *actual,
                              const char **nearest)
{
    struct golden_report report;
    struct error err;
    if (!usable->count)
        return true;
    int code = golden_compare_alternatives(usable, actual, &golden_case_of(run)->request,
                                           case_file(run, "diff.png"), &run->arena, &report, &err);
    run->report.picture = report.diff_path;
    if (code && err.code != PARITY_EMISMATCH)
        return case_error(run, &err);
    if (code)
        return true;
    *nearest = report.paths[SIDE_EXPECTED];
    if (report.verdict != PARITY_PASS)
        return true;
    run->report.stored = *nearest;
    return case_conclude(run, CASE_PASS, "matches %s, so no golden is added", *nearest);
}

void golden_update_glob(struct case_run *run, const char *actual)
{
    const struct golden_case *settings = golden_case_of(run);
    struct words usable, all;
    const char *nearest = NULL, *path;
    struct error err;
    if (!may_be_golden(run, actual) || !golden_case_alternatives(run, &usable, &all) ||
        !needs_alternative(run, &usable, actual, &nearest))
        return;
    if (golden_name_alternative(settings->pattern, settings->extension, &run->arena, &path, &err)) {
        case_error(run, &err);
        return;
    }
    golden_case_narrow(run, path);
    case_bless(run, actual, NULL);
    if (run->report.status == CASE_UPDATED && all.count)
        run->report.summary =
            arena_format(&run->arena, "%s, beside %s%s; delete any that should no longer pass",
                         run->report.summary, nearest ? nearest : all.items[0],
                         all.count > 1 ? arena_format(&run->arena, " and %zu more", all.count - 1) : "");
}

struct folder_update {
    struct name_run created, changed, unwritten;
    const char *shown; /* the first picture that was copied */
};

static int copy_changes(struct case_run *run, const char *folder, const struct words *names,
                        struct folder_update *update, struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *golden = path_in(run->item->stored, names->items[i], &run->arena);
        const char *actual = path_in(folder, names->items[i], &run->arena);
        bool is_new = is_missing(golden);
        if (!is_new && !change_from(run, golden, actual))
            continue;
        if (copy_file(actual, golden, err))
            return err->code;
        name_run_add(is_new ? &update->created : &update->changed, names->items[i]);
        update->shown = update->shown ? update->shown : actual;
    }
    struct words goldens = {0};
    if (golden_list_folder(run->item->stored, &run->arena, &goldens, NULL, err))
        return err->code;
    for (size_t i = 0; i < goldens.count; i++)
        if (is_missing(path_in(folder, goldens.items[i], &run->arena)))
            name_run_add(&update->unwritten, goldens.items[i]);
    return PARITY_OK;
}

static void conclude_folder(struct case_run *run, const struct folder_update *update, bool same_warmup)
{
    struct golden_line line = {""};
    if (update->created.count)
        golden_line_add(&line, "; created %s", update->created.text);
    if (update->changed.count)
        golden_line_add(&line, "; changed %s", update->changed.text);
    if (!same_warmup)
        golden_line_add(&line, "; warm-up %u", run->item->warmup);
    if (update->unwritten.count)
        golden_line_add(&line, "; the command did not write %s: if that is meant, delete %s",
                        update->unwritten.text, update->unwritten.count == 1 ? "it" : "them");
    if (line.text[0])
        case_conclude(run, update->unwritten.count ? CASE_FAIL : CASE_UPDATED, "in %s:%s", run->item->stored,
                      line.text + 1);
    else
        case_conclude(run, CASE_PASS, "%s is unchanged", run->item->stored);
}

void golden_update_folder(struct case_run *run, const char *actual)
{
    const struct suite_case *item = run->item;
    struct words names = {0};
    struct folder_update update = {0};
    struct error err;
    uint32_t warmup = 0;
    bool same_warmup = !warmup_read(item->stored, &warmup, &err) && warmup == item->warmup;
    int code = golden_list_folder(actual, &run->arena, &names, NULL, &err);
    for (size_t i = 0; !code && i < names.count; i++) {
        const char *picture = path_in(actual, names.items[i], &run->arena);
        if (!may_be_golden(run, picture)) {
            run->report.summary = arena_format(&run->arena, "%s: %s", names.items[i], run->report.summary);
            golden_case_show(run, picture);
            return;
        }
    }
    if (code || copy_changes(run, actual, &names, &update, &err) ||
        (!same_warmup && warmup_write(item->stored, item->warmup, &err)))
        case_error(run, &err);
    else
        conclude_folder(run, &update, same_warmup);
    if (update.shown)
        golden_case_show(run, update.shown);
}
