#include "client/ctl/check/golden_case.h"

#include "client/ctl/check/case_pictures.h"
#include "client/ctl/check/records.h"

const char *golden_case_record(struct case_run *run, struct golden_report *report)
{
    struct draft draft;
    struct golden_line summary = golden_summary(report);
    run->report.picture = report->diff_path;
    run->report.stored = report->paths[SIDE_EXPECTED];
    run->report.result = golden_json(report);
    json_array_extend(run->report.notes, json_object_get(run->report.result, "notes"));
    report->diff_path = NULL; /* the report shows it in its own way */
    golden_print(draft_begin(&draft), report);
    case_set_details(run, draft_end(&draft, &run->arena));
    return golden_case_warned(run, summary.text);
}

const char *golden_case_warned(struct case_run *run, const char *summary)
{
    const json_t *warnings = json_object_get(run->report.result, "warnings");
    const char *first = json_string_value(json_array_get(warnings, 0));
    return arena_format(&run->arena, "%s%s%s", summary, first ? "; warning: " : "", first ? first : "");
}

void golden_case_refuse(struct case_run *run, const struct golden_report *report, const struct error *err)
{
    run->report.picture = report->diff_path;
    case_conclude(run, err->code == PARITY_EMISMATCH || report->actual_is_unsound ? CASE_FAIL : CASE_ERROR,
                  "%s", err->message);
}

bool golden_case_alternatives(struct case_run *run, struct words *usable, struct words *all)
{
    struct error err;
    *usable = (struct words){0};
    if (golden_find_alternatives(golden_case_of(run)->pattern, run->item->output, &run->arena, all, &err))
        return case_error(run, &err);
    for (size_t i = 0; i < all->count; i++) {
        uint32_t warmup;
        if (warmup_read(all->items[i], &warmup, &err))
            return case_error(run, &err);
        if (warmup == run->item->warmup)
            words_add(usable, &run->arena, all->items[i]);
    }
    return true;
}

void golden_case_narrow(struct case_run *run, const char *golden)
{
    struct suite_case *item = arena_copy(&run->arena, run->item, sizeof *item);
    item->stored = run->report.stored = golden;
    run->item = item;
}

void golden_case_show(struct case_run *run, const char *actual)
{
    const struct layer_request *layers = &golden_case_of(run)->request.layers;
    case_show_actual(run, actual, layers->count ? layers->names[0] : NULL);
}
