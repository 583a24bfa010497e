#include "report/golden.h"

#include "base/util.h"
#include "report/json.h"
#include "report/notes.h"
#include "report/terminal.h"

#define LEFT_OUT_BYTES 80

static struct golden_line layer_line(const struct golden_layer *layer)
{
    struct golden_line line = {""};
    if (!layer->absent_from)
        return golden_figures_line(&layer->result);
    golden_line_add(&line, "%s lacks it", layer->absent_from);
    return line;
}

/* The shown layer, unless the report fails only for a layer that a file lacks. */
static const struct golden_layer *leading_layer(const struct golden_report *report)
{
    const struct golden_layer *leading = report->shown;
    for (size_t i = 0; i < report->layer_count; i++)
        if (!leading || (!golden_layer_fails(leading) && golden_layer_fails(&report->layers[i])))
            leading = &report->layers[i];
    return leading;
}

static void add_layers(struct golden_line *line, const struct golden_report *report)
{
    const struct golden_layer *leading = leading_layer(report);
    struct name_run others = {0};
    for (const struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count;
         layer++)
        if (layer != leading && golden_layer_fails(layer))
            name_run_add(&others, layer->name);
    if (report->verdict == PARITY_PASS && !golden_has_figures(&leading->result)) {
        golden_line_add(line, "equal in %zu layer%s", report->layer_count,
                        report->layer_count == 1 ? "" : "s");
        return;
    }
    golden_line_add(line, "layer %s: %s", leading->name, layer_line(leading).text);
    if (others.count)
        golden_line_add(line, "; %s fail%s too", others.text, others.count == 1 ? "s" : "");
}

static void add_reading(struct golden_line *line, const struct golden_result *result)
{
    const struct picture *expected = &result->inputs[SIDE_EXPECTED], *actual = &result->inputs[SIDE_ACTUAL];
    const struct channel_choice *choice = actual->choice.left_out.count ? &actual->choice : &expected->choice;
    if (result->verdict != PARITY_PASS && data_windows_differ(expected, actual))
        golden_line_add(line, "; the data windows differ");
    else if (choice->left_out.count)
        golden_line_add(line, "; %.200s", choice_text(choice, LEFT_OUT_BYTES).text);
}

struct golden_line golden_summary(const struct golden_report *report)
{
    struct golden_line line = {""};
    const char *nearest = report->paths[SIDE_EXPECTED];
    if (report->alternative_count && report->verdict == PARITY_PASS)
        golden_line_add(&line, "matches %s: ", nearest);
    else if (report->alternative_count)
        golden_line_add(&line, "nearest of %zu is %s: ", report->alternative_count, nearest);
    if (report->by_layers)
        add_layers(&line, report);
    else
        golden_line_add(&line, "%s", layer_line(report->shown).text);
    if (report->shown)
        add_reading(&line, &report->shown->result);
    return line;
}

static json_t *notes_of(const struct golden_report *report)
{
    json_t *notes = json_array();
    if (!report->shown)
        return notes;
    const struct picture *inputs = report->shown->result.inputs;
    for (size_t side = 0; side < COUNT_OF(report->paths); side++)
        notes_on_picture(notes, report->paths[side], &inputs[side]);
    if (data_windows_differ(&inputs[SIDE_EXPECTED], &inputs[SIDE_ACTUAL]))
        notes_on_windows(notes, report->paths[SIDE_ACTUAL], &inputs[SIDE_ACTUAL],
                         report->paths[SIDE_EXPECTED], &inputs[SIDE_EXPECTED]);
    return notes;
}

static bool allows_anything(const struct golden_result *result)
{
    for (enum golden_measure hard = MEASURE_HARD_DELTA_E; hard < MEASURE_COUNT; hard++)
        if (golden_has_limit(result, hard))
            return false;
    return result->criteria[MEASURE_OUTLIERS].limit >= (double)result->judged;
}

/* Among several layers, a pass such as emission may well be empty. */
static bool shows_nothing(const struct golden_report *report)
{
    size_t black = 0;
    for (const struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count;
         layer++) {
        if (layer->result.black && layer_is_picture(layer->name))
            return true;
        black += layer->result.black;
    }
    return black == report->layer_count;
}

static json_t *warnings_of(const struct golden_report *report)
{
    json_t *warnings = json_array();
    const char *lossy = NULL;
    for (size_t i = 0; i < report->layer_count; i++)
        for (size_t side = 0; side < COUNT_OF(report->paths) && !lossy; side++)
            lossy = report->layers[i].result.inputs[side].lossy;
    if (report->verdict == PARITY_PASS && shows_nothing(report))
        json_array_append_new(warnings, json_string("both pictures are wholly black where they were judged; "
                                                    "check that the renderer drew something"));
    if (lossy)
        json_array_append_new(
            warnings,
            json_sprintf("a file has lossy %s compression, which can hide a small change or enlarge it",
                         lossy));
    if (report->shown && allows_anything(&report->shown->result))
        json_array_append_new(warnings,
                              json_string("the allowance covers every judged pixel, and has no hard limit"));
    for (size_t i = 0; i < report->alternative_count; i++)
        if (report->alternatives[i].is_unreadable)
            json_array_append_new(warnings, json_text(report->alternatives[i].summary));
    return warnings;
}

static void print_heading(FILE *out, const struct golden_report *report, const struct golden_layer *leading)
{
    const struct golden_result *result = &leading->result;
    struct golden_line line = {""};
    print_verdict_word(out, report->verdict);
    if (leading->absent_from) {
        fputs("  the files have different layers\n", out);
        return;
    }
    if (strcmp(result->tier, "none") != 0)
        golden_line_add(&line, "%s tier", result->tier);
    else
        golden_line_add(&line, golden_has_limit(result, MEASURE_FLIP) ? "FLIP" : "no tier");
    golden_line_add(&line, ", %ux%u", result->width, result->height);
    if (report->by_layers && report->verdict == PARITY_PASS && !golden_has_figures(result)) {
        golden_line_add(&line, ": ");
        add_layers(&line, report);
    } else {
        if (report->layer_count > 1)
            golden_line_add(&line, ", layer %s (the worst of %zu)", leading->name, report->layer_count);
        if (!golden_has_figures(result))
            golden_line_add(&line, ": %s", golden_figures_line(result).text);
    }
    fprintf(out, "  %s\n", line.text);
}

void golden_print_warnings(FILE *out, const json_t *warnings)
{
    const struct palette *palette = palette_for(out);
    for (size_t i = 0; i < json_array_size(warnings); i++)
        fprintf(out, "%swarning:%s %s\n", palette->caution, palette->reset,
                json_string_value(json_array_get(warnings, i)));
}

void golden_print(FILE *out, const struct golden_report *report)
{
    const struct golden_layer *leading = leading_layer(report);
    print_heading(out, report, leading);
    if (report->alternative_count)
        fprintf(out, GOLDEN_ROW "%s, of %zu\n", report->verdict == PARITY_PASS ? "matches" : "nearest golden",
                report->paths[SIDE_EXPECTED], report->alternative_count);
    if (golden_has_figures(&leading->result))
        golden_figures_print(out, &leading->result);
    for (const struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count;
         layer++)
        if (golden_layer_fails(layer) && (layer != leading || layer->absent_from))
            fprintf(out, GOLDEN_ROW "%s: %s\n", "failed layer", layer->name, layer_line(layer).text);
    for (size_t i = 0; i < report->alternative_count && report->verdict != PARITY_PASS; i++)
        if (report->alternatives[i].path != report->paths[SIDE_EXPECTED])
            fprintf(out, GOLDEN_ROW "%s: %s\n", "other golden", report->alternatives[i].path,
                    report->alternatives[i].summary);
    if (report->diff_path)
        fprintf(out, GOLDEN_ROW "%s\n", "diff picture", report->diff_path);

    json_t *notes = notes_of(report), *warnings = warnings_of(report);
    notes_print(out, notes);
    golden_print_warnings(out, warnings);
    json_decref(notes);
    json_decref(warnings);
}

static json_t *layers_json(const struct golden_report *report)
{
    json_t *layers = json_array();
    for (const struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count;
         layer++) {
        json_t *object =
            json_pack("{sosssoso}", "name", json_text(layer->name), "verdict",
                      verdict_name(golden_layer_fails(layer) ? PARITY_FAIL : PARITY_PASS), "summary",
                      json_text(layer_line(layer).text), "absent_from", json_text(layer->absent_from));
        if (!layer->absent_from)
            golden_figures_add(object, &layer->result);
        json_array_append_new(layers, object);
    }
    return layers;
}

static json_t *alternatives_json(const struct golden_report *report)
{
    json_t *alternatives = json_array();
    for (size_t i = 0; i < report->alternative_count; i++) {
        const struct golden_alternative *item = &report->alternatives[i];
        json_array_append_new(alternatives,
                              json_pack("{sossso}", "path", json_text(item->path), "verdict",
                                        item->is_unreadable ? "error" : verdict_name(item->verdict),
                                        "summary", json_text(item->summary)));
    }
    return alternatives;
}

json_t *golden_json(const struct golden_report *report)
{
    json_t *object =
        json_pack("{sssososo}", "verdict", verdict_name(report->verdict), "summary",
                  json_text(golden_summary(report).text), "expected", json_text(report->paths[SIDE_EXPECTED]),
                  "actual", json_text(report->paths[SIDE_ACTUAL]));
    if (report->shown)
        golden_figures_add(object, &report->shown->result);
    if (report->by_layers) {
        json_object_set_new(object, "layer", json_text(report->shown ? report->shown->name : NULL));
        json_object_set_new(object, "layers", layers_json(report));
    }
    if (report->alternative_count)
        json_object_set_new(object, "alternatives", alternatives_json(report));
    json_object_set_new(object, "diff", json_text(report->diff_path));
    json_object_set_new(object, "warnings", warnings_of(report));
    json_object_set_new(object, "notes", notes_of(report));
    return object;
}
