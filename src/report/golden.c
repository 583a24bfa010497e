#include "report/golden.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/figures.h"
#include "base/util.h"
#include "report/json.h"
#include "report/notes.h"
#include "report/terminal.h"

#define THRESHOLD_DIGITS 10
#define LEFT_OUT_BYTES 80
#define LOSSY_WARNING "a file has lossy %s compression, which can hide a small change or enlarge it"

static const struct {
    const char *key, *label, *relation;
    int digits;
} measures[MEASURE_COUNT] = {
    [MEASURE_SSIM] = {"ssim", "SSIM", "at least", 7},
    [MEASURE_DELTA_E] = {"max_delta_e", "max delta E", "below", 3},
    [MEASURE_DIFF] = {"max_diff", "max 8-bit steps", "at most", 4},
    [MEASURE_ALPHA_DIFF] = {"max_alpha_diff", "max alpha steps", "at most", 4},
    [MEASURE_CHANGED] = {"changed_pixels", "changed pixels", "at most", 10},
};

/* With more digits where rounding would make a value look equal to its limit. */
static struct figure shown_value(const struct golden_result *result, enum golden_measure measure)
{
    const struct golden_criterion *criterion = &result->criteria[measure];
    int digits = measures[measure].digits;
    struct figure shown;
    do
        shown = number(criterion->value, digits++);
    while (criterion->value != criterion->limit && strtod(shown.text, NULL) == criterion->limit);
    return shown;
}

static void summarise_nonfinite(const struct golden_metrics *metrics, char summary[GOLDEN_SUMMARY_BYTES])
{
    bool actual = metrics->nonfinite_actual.count > 0;
    const struct nonfinite_pixels *found = actual ? &metrics->nonfinite_actual : &metrics->nonfinite_expected;
    snprintf(summary, GOLDEN_SUMMARY_BYTES,
             "the %s picture has NaN or Inf in %" PRIu64 " pixel%s, first at (%u, %u)",
             actual ? "actual" : "expected", found->count, found->count == 1 ? "" : "s", found->first.x,
             found->first.y);
}

static void summarise_metrics(const struct golden_result *result, char summary[GOLDEN_SUMMARY_BYTES])
{
    if (!golden_is_finite(&result->metrics)) {
        summarise_nonfinite(&result->metrics, summary);
        return;
    }
    bool whole = is_wholly_judged(&result->inputs[0]) && is_wholly_judged(&result->inputs[1]);
    copy_text(summary, GOLDEN_SUMMARY_BYTES,
              result->metrics.changed ? ""
              : whole                 ? "every value is equal"
                                      : "the values that were judged are equal");
    for (enum golden_measure measure = 0; result->metrics.changed && measure < MEASURE_COUNT; measure++) {
        const struct golden_criterion *criterion = &result->criteria[measure];
        bool telling = !isnan(criterion->limit) && criterion->value != 0;
        size_t length = strlen(summary);
        if (result->verdict == PARITY_PASS ? telling : criterion->broken)
            snprintf(summary + length, GOLDEN_SUMMARY_BYTES - length, "%s%s %s (%s%s %s)", length ? "; " : "",
                     measures[measure].label, shown_value(result, measure).text,
                     criterion->broken ? "must be " : "", measures[measure].relation,
                     number(criterion->limit, THRESHOLD_DIGITS).text);
    }
}

void golden_summarise(const struct golden_result *result, char summary[GOLDEN_SUMMARY_BYTES])
{
    const struct picture *expected = &result->inputs[0], *actual = &result->inputs[1];
    const struct channel_choice *choice = actual->choice.left_out.count ? &actual->choice : &expected->choice;
    summarise_metrics(result, summary);
    size_t length = strlen(summary);
    if (result->verdict != PARITY_PASS && data_windows_differ(expected, actual))
        snprintf(summary + length, GOLDEN_SUMMARY_BYTES - length, "; the data windows differ");
    else if (choice->left_out.count)
        snprintf(summary + length, GOLDEN_SUMMARY_BYTES - length, "; %.200s",
                 choice_text(choice, LEFT_OUT_BYTES).text);
}

static json_t *notes_of(const struct golden_result *result)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < COUNT_OF(result->inputs); i++)
        notes_on_picture(notes, result->paths[i], &result->inputs[i]);
    if (data_windows_differ(&result->inputs[0], &result->inputs[1]))
        notes_on_windows(notes, result->paths[1], &result->inputs[1], result->paths[0], &result->inputs[0]);
    return notes;
}

static const char *lossy_of(const struct golden_result *result)
{
    return result->inputs[0].lossy ? result->inputs[0].lossy : result->inputs[1].lossy;
}

static void print_criteria(FILE *out, const struct golden_result *result)
{
    const struct palette *palette = palette_for(out);
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct golden_criterion *criterion = &result->criteria[measure];
        if (measure == MEASURE_ALPHA_DIFF && criterion->value == 0)
            continue;
        fprintf(out, "  %-16s %-*s", measures[measure].label, isnan(criterion->limit) ? 0 : 11,
                shown_value(result, measure).text);
        if (!isnan(criterion->limit))
            fprintf(out, " %s%s %s %s%s", criterion->broken ? palette->bad : palette->dim,
                    criterion->broken ? "FAILS: must be" : "ok:", measures[measure].relation,
                    number(criterion->limit, THRESHOLD_DIGITS).text, palette->reset);
        fputc('\n', out);
    }
}

void golden_print(FILE *out, const struct golden_result *result)
{
    const struct golden_metrics *metrics = &result->metrics;
    const struct palette *palette = palette_for(out);
    print_verdict_word(out, result->verdict);
    fprintf(out, "  %s tier, %ux%u", result->tier, metrics->width, metrics->height);
    if (metrics->changed) {
        fputc('\n', out);
        print_criteria(out, result);
        fprintf(out, "  %-16s ", "where");
        if (metrics->changed > 1)
            fprintf(out, "from (%u, %u) to (%u, %u), worst ", metrics->changed_min.x, metrics->changed_min.y,
                    metrics->changed_max.x, metrics->changed_max.y);
        fprintf(out, "at (%u, %u)\n", metrics->worst.x, metrics->worst.y);
    } else {
        char summary[GOLDEN_SUMMARY_BYTES];
        summarise_metrics(result, summary);
        fprintf(out, ": %s\n", summary);
    }
    if (result->diff_path)
        fprintf(out, "  %-16s %s\n", "diff picture", result->diff_path);
    json_t *notes = notes_of(result);
    notes_print(out, notes);
    json_decref(notes);
    if (lossy_of(result))
        fprintf(out, "%swarning:%s " LOSSY_WARNING "\n", palette->caution, palette->reset, lossy_of(result));
}

/* Counts, and the differences of 8-bit pictures, are integers. */
static json_t *measure_json(enum golden_measure measure, double value)
{
    bool whole = measure >= MEASURE_DIFF && value == floor(value) && value <= INT32_MAX;
    return whole ? json_integer((json_int_t)value) : json_number_or_null(value);
}

static json_t *nonfinite_json(const struct nonfinite_pixels *found)
{
    if (!found->count)
        return json_null();
    return json_pack("{sIsisi}", "count", (json_int_t)found->count, "x", found->first.x, "y", found->first.y);
}

static void add_places(json_t *object, const struct golden_metrics *metrics)
{
    struct pixel_place min = metrics->changed_min, max = metrics->changed_max;
    json_object_set_new(object, "worst",
                        metrics->changed ? json_pack("{sisi}", "x", metrics->worst.x, "y", metrics->worst.y)
                                         : json_null());
    json_object_set_new(object, "region",
                        metrics->changed ? json_pack("{sisisisi}", "x", min.x, "y", min.y, "width",
                                                     max.x - min.x + 1, "height", max.y - min.y + 1)
                                         : json_null());
    json_object_set_new(object, "nonfinite",
                        json_pack("{soso}", "expected", nonfinite_json(&metrics->nonfinite_expected),
                                  "actual", nonfinite_json(&metrics->nonfinite_actual)));
}

json_t *golden_json(const struct golden_result *result)
{
    char summary[GOLDEN_SUMMARY_BYTES];
    golden_summarise(result, summary);
    json_t *limits = json_object(), *broken = json_array(), *warnings = json_array();
    json_t *object =
        json_pack("{sssssosisi}", "verdict", verdict_name(result->verdict), "tier", result->tier, "summary",
                  json_text(summary), "width", result->metrics.width, "height", result->metrics.height);
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct golden_criterion *criterion = &result->criteria[measure];
        json_object_set_new(object, measures[measure].key, measure_json(measure, criterion->value));
        if (!isnan(criterion->limit))
            json_object_set_new(limits, measures[measure].key, measure_json(measure, criterion->limit));
        if (criterion->broken)
            json_array_append_new(broken, json_string(measures[measure].key));
    }
    if (lossy_of(result))
        json_array_append_new(warnings, json_sprintf(LOSSY_WARNING, lossy_of(result)));
    json_object_set_new(object, "limits", limits);
    json_object_set_new(object, "broken", broken);
    add_places(object, &result->metrics);
    json_object_set_new(object, "diff", json_text(result->diff_path));
    json_object_set_new(object, "warnings", warnings);
    json_object_set_new(object, "notes", notes_of(result));
    return object;
}
