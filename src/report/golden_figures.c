#include "report/golden_figures.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "base/figures.h"
#include "base/util.h"
#include "report/json.h"
#include "report/terminal.h"

#define THRESHOLD_DIGITS 10

static const struct {
    const char *key, *label, *relation;
    int digits;
    bool is_always_given; /* else only with a limit */
    bool is_often_whole;  /* a count, or a difference of 8-bit pictures */
} measures[MEASURE_COUNT] = {
    [MEASURE_SSIM] = {"ssim", "SSIM", "at least", 7, true},
    [MEASURE_FLIP] = {"flip", "mean FLIP", "at most", 4},
    [MEASURE_DELTA_E] = {"max_delta_e", "max delta E", "below", 3, true},
    [MEASURE_DIFF] = {"max_diff", "max 8-bit steps", "at most", 4, true, true},
    [MEASURE_ALPHA_DIFF] = {"max_alpha_diff", "max alpha steps", "at most", 4, true, true},
    [MEASURE_CHANGED] = {"changed_pixels", "changed pixels", "at most", 10, true, true},
    [MEASURE_ABS_ERROR] = {"max_abs_error", "max abs error", "at most", 4},
    [MEASURE_REL_ERROR] = {"max_rel_error", "max rel error", "at most", 4},
    [MEASURE_OUTLIERS] = {"outliers", "outliers", "at most", 10, false, true},
    [MEASURE_HARD_DELTA_E] = {"hard_delta_e", "hard delta E", "below", 3},
    [MEASURE_HARD_DIFF] = {"hard_diff", "hard 8-bit steps", "at most", 4, false, true},
    [MEASURE_HARD_ABS_ERROR] = {"hard_abs_error", "hard abs error", "at most", 4},
};

void golden_line_add(struct golden_line *line, const char *format, ...)
{
    size_t length = strlen(line->text);
    va_list args;
    va_start(args, format);
    vsnprintf(line->text + length, sizeof line->text - length, format, args);
    va_end(args);
}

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

static void add_nonfinite(struct golden_line *line, const struct golden_metrics *metrics)
{
    bool actual = metrics->nonfinite_actual.count > 0;
    const struct nonfinite_pixels *found = actual ? &metrics->nonfinite_actual : &metrics->nonfinite_expected;
    golden_line_add(line, "the %s picture has NaN or Inf in %" PRIu64 " pixel%s, first at (%u, %u)",
                    actual ? "actual" : "expected", found->count, found->count == 1 ? "" : "s",
                    found->first.x, found->first.y);
}

static void add_criteria(struct golden_line *line, const struct golden_result *result)
{
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct golden_criterion *criterion = &result->criteria[measure];
        bool telling = golden_has_limit(result, measure) && criterion->value != 0;
        if (result->verdict == PARITY_PASS ? telling : criterion->broken)
            golden_line_add(line, "%s%s %s (%s%s %s)", line->text[0] ? "; " : "", measures[measure].label,
                            shown_value(result, measure).text, criterion->broken ? "must be " : "",
                            measures[measure].relation, number(criterion->limit, THRESHOLD_DIGITS).text);
    }
    if (!line->text[0])
        golden_line_add(line, "every change is within the limits");
}

static bool is_partly_judged(const struct golden_result *result)
{
    return result->judged < (uint64_t)result->width * result->height;
}

bool golden_has_figures(const struct golden_result *result)
{
    return result->metrics.changed || result->forgiven;
}

struct golden_line golden_figures_line(const struct golden_result *result)
{
    struct golden_line line = {""};
    if (!golden_is_finite(&result->metrics))
        add_nonfinite(&line, &result->metrics);
    else if (golden_has_figures(result))
        add_criteria(&line, result);
    else if (is_partly_judged(result))
        golden_line_add(&line, "the %" PRIu64 " judged pixels are equal", result->judged);
    else if (is_wholly_judged(&result->inputs[0]) && is_wholly_judged(&result->inputs[1]))
        golden_line_add(&line, "every value is equal");
    else
        golden_line_add(&line, "the values that were judged are equal");
    return line;
}

static bool is_given(const struct golden_result *result, enum golden_measure measure)
{
    return measures[measure].is_always_given || golden_has_limit(result, measure);
}

static void print_criterion(FILE *out, const struct golden_result *result, enum golden_measure measure)
{
    const struct palette *palette = palette_for(out);
    const struct golden_criterion *criterion = &result->criteria[measure];
    fprintf(out, GOLDEN_ROW "%-*s", measures[measure].label, isnan(criterion->limit) ? 0 : 11,
            shown_value(result, measure).text);
    if (!isnan(criterion->limit))
        fprintf(out, " %s%s %s %s%s", criterion->broken ? palette->bad : palette->dim,
                criterion->broken ? "FAILS: must be" : "ok:", measures[measure].relation,
                number(criterion->limit, THRESHOLD_DIGITS).text, palette->reset);
    if (measure == MEASURE_OUTLIERS && result->forgiven)
        fputs("; forgiven, and left out above", out);
    fputc('\n', out);
    if (measure == MEASURE_FLIP)
        fprintf(out, GOLDEN_ROW "%-11s %s%s, at %s pixels a degree%s\n", "max FLIP",
                number(result->flip.max, 4).text, palette->dim, result->flip.hdr ? "HDR" : "LDR",
                number(result->flip.ppd, 3).text, palette->reset);
}

void golden_figures_print(FILE *out, const struct golden_result *result)
{
    const struct golden_metrics *metrics = &result->metrics;
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (is_given(result, measure) && (measure != MEASURE_ALPHA_DIFF || metrics->max_alpha_diff != 0))
            print_criterion(out, result, measure);
    if (is_partly_judged(result))
        fprintf(out, GOLDEN_ROW "%" PRIu64 "\n", "judged pixels", result->judged);
    if (!metrics->changed)
        return;
    fprintf(out, GOLDEN_ROW, "where");
    if (metrics->changed > 1)
        fprintf(out, "from (%u, %u) to (%u, %u), worst ", metrics->changed_min.x, metrics->changed_min.y,
                metrics->changed_max.x, metrics->changed_max.y);
    fprintf(out, "at (%u, %u)\n", metrics->worst.x, metrics->worst.y);
}

static json_t *number_json(enum golden_measure measure, double value)
{
    bool whole = measures[measure].is_often_whole && value == floor(value) && value <= INT32_MAX;
    return whole ? json_integer((json_int_t)value) : json_number_or_null(value);
}

static json_t *measure_json(const struct golden_result *result, enum golden_measure measure)
{
    double value = result->criteria[measure].value;
    if (measure != MEASURE_FLIP)
        return number_json(measure, value);
    bool measured = !isnan(value);
    return json_pack("{sososfso}", "mean", json_number_or_null(value), "max",
                     measured ? json_real(result->flip.max) : json_null(), "ppd", result->flip.ppd, "hdr",
                     measured ? json_boolean(result->flip.hdr) : json_null());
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

void golden_figures_add(json_t *object, const struct golden_result *result)
{
    json_t *limits = json_object(), *broken = json_array();
    json_object_update_new(object,
                           json_pack("{sssisisIsI}", "tier", result->tier, "width", result->width, "height",
                                     result->height, "judged_pixels", (json_int_t)result->judged,
                                     "forgiven_pixels", (json_int_t)result->forgiven));
    for (enum golden_measure measure = 0; measure < MEASURE_COUNT; measure++) {
        const struct golden_criterion *criterion = &result->criteria[measure];
        if (is_given(result, measure))
            json_object_set_new(object, measures[measure].key, measure_json(result, measure));
        if (golden_has_limit(result, measure))
            json_object_set_new(limits, measures[measure].key, number_json(measure, criterion->limit));
        if (criterion->broken)
            json_array_append_new(broken, json_string(measures[measure].key));
    }
    json_object_set_new(object, "limits", limits);
    json_object_set_new(object, "broken", broken);
    add_places(object, &result->metrics);
}
