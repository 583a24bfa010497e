#include "client/ctl/golden_gate.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/util.h"
#include "client/ctl/alike.h"
#include "image/diff_panels.h"
#include "image/raster_layers.h"
#include "image/srgb.h"

struct side {
    const char *path;
    const struct golden_request *request;
    struct raster_layers layers;
    const char *layer; /* the one to read */
    struct raster raster;
    struct error err;
};

struct comparison {
    const struct golden_request *request;
    struct side sides[2];
    struct golden_selection selection;
    struct thread_pool *pool;
    struct golden_report *report;
};

bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

int check_diff_spares(const char *diff_path, const char *input_path, struct error *err)
{
    if (diff_path && input_path && is_same_file(diff_path, input_path))
        return error_set(err, PARITY_EINVAL, "the diff picture would overwrite %s; give it another name",
                         diff_path);
    return PARITY_OK;
}

/* The metrics encode floats for display, so those that are encoded already are taken as sRGB, as a PNG is. */
static void undo_encoding(struct raster *raster)
{
    float *samples = raster->samples;
    for (size_t i = 0; i < raster_bytes(raster) / sizeof *samples; i++)
        if (i % raster->channels < 3)
            samples[i] = (float)linear_from_srgb(samples[i]);
}

static void open_side(void *sides, size_t index)
{
    struct side *side = (struct side *)sides + index;
    side->err.code = raster_layers_open(&side->layers, side->path, &side->request->layers, &side->err);
}

static void read_side(void *sides, size_t index)
{
    struct side *side = (struct side *)sides + index;
    struct raster *raster = &side->raster;
    raster_finish(raster);
    *raster = (struct raster){0};
    side->err.code =
        raster_layers_read(&side->layers, raster_layers_find(&side->layers, side->layer), raster, &side->err);
    /* Decoding could round two values into one, which the exact tier must tell apart. */
    if (!side->err.code && raster->type == SAMPLE_FLOAT && raster->metadata.colour.kind == COLOUR_ENCODED &&
        side->request->settings.tier != TIER_EXACT)
        undo_encoding(raster);
}

/* A sound picture that this machine or build cannot read says nothing against the renderer. */
static bool is_our_shortcoming(int code)
{
    return code == PARITY_ENOMEM || code == PARITY_EVERSION;
}

static int on_both_sides(struct comparison *comparison, void (*step)(void *, size_t), struct error *err)
{
    const struct error *expected = &comparison->sides[SIDE_EXPECTED].err,
                       *actual = &comparison->sides[SIDE_ACTUAL].err;
    parallel_for(comparison->pool, COUNT_OF(comparison->sides), step, comparison->sides);
    /* Once memory has run out on one side, a library may blame the file on the other. */
    *err = expected->code && actual->code != PARITY_ENOMEM ? *expected : *actual;
    comparison->report->actual_is_unsound =
        actual->code && !is_our_shortcoming(actual->code) && err->code != PARITY_ENOMEM;
    return err->code;
}

/* "Z", "Depth" or "ViewLayer.Depth.Z", but not "Normal.Z" or "Depth of field.Combined". */
static bool is_depth(const char *layer)
{
    char name[EXR_FULL_NAME_BYTES];
    copy_text(name, sizeof name, layer);
    char *dot = strrchr(name, '.');
    if (dot && strcasecmp(dot, ".Z") == 0)
        *dot = '\0';
    const char *last = (dot = strrchr(name, '.')) ? dot + 1 : name;
    return strcasecmp(name, "Z") == 0 || strcasestr(last, "depth") || strcasestr(last, "distance");
}

/* A background may be infinitely far, and is no fault where both pictures agree on it. */
static void clear_shared_background(struct raster *expected, struct raster *actual)
{
    if (expected->type != SAMPLE_FLOAT || actual->type != SAMPLE_FLOAT ||
        expected->channels != actual->channels || raster_bytes(expected) != raster_bytes(actual) ||
        !is_depth(expected->metadata.choice.layer))
        return;
    float *ours = expected->samples, *theirs = actual->samples;
    for (size_t i = 0; i < raster_bytes(expected) / sizeof *ours; i++)
        if (ours[i] == INFINITY && theirs[i] == INFINITY)
            ours[i] = theirs[i] = 0;
}

/* A PNG's curve is taken on trust. */
static int check_colour(const struct raster *expected, const struct raster *actual, struct error *err)
{
    if (expected->type != SAMPLE_FLOAT || actual->type != SAMPLE_FLOAT)
        return PARITY_OK;
    return check_same_space("the expected picture", &expected->metadata, "the actual one", &actual->metadata,
                            err);
}

/* Leaves the layer's pixels in the sides. */
static int compare_layer(struct comparison *comparison, struct golden_layer *layer, struct golden_maps *maps,
                         struct error *err)
{
    struct side *expected = &comparison->sides[SIDE_EXPECTED], *actual = &comparison->sides[SIDE_ACTUAL];
    expected->layer = actual->layer = layer->name;
    if (on_both_sides(comparison, read_side, err))
        return err->code;
    clear_shared_background(&expected->raster, &actual->raster);
    if (check_colour(&expected->raster, &actual->raster, err) ||
        golden_judge(&expected->raster, &actual->raster, &comparison->request->settings,
                     &comparison->selection, comparison->pool, &layer->result, maps, err))
        return error_prefix(err, "cannot compare %s with %s", expected->path, actual->path);
    return PARITY_OK;
}

/* Those of the golden, and then those that only the actual file has. */
static void list_layers(const struct comparison *comparison, struct arena *arena)
{
    const struct side *sides = comparison->sides;
    struct golden_report *report = comparison->report;
    size_t most = sides[0].layers.count + (comparison->request->layers.all ? sides[1].layers.count : 0);
    report->layers = arena_allocate(arena, most * sizeof *report->layers);
    for (enum golden_side side = SIDE_EXPECTED; side <= SIDE_ACTUAL; side++) {
        const struct raster_layers *own = &sides[side].layers, *other = &sides[!side].layers;
        for (size_t i = 0; i < own->count; i++) {
            bool is_shared = raster_layers_find(other, own->items[i].name) < other->count;
            if (side == SIDE_EXPECTED || !is_shared)
                report->layers[report->layer_count++] = (struct golden_layer){
                    arena_format(arena, "%s", own->items[i].name), is_shared ? NULL : other->path};
        }
    }
}

static bool is_worse(const struct golden_result *result, const struct golden_result *other)
{
    if (result->verdict != other->verdict)
        return result->verdict != PARITY_PASS;
    if (golden_distance(result) != golden_distance(other))
        return golden_distance(result) > golden_distance(other);
    return result->metrics.changed + result->forgiven > other->metrics.changed + other->forgiven;
}

static int write_diff(const struct comparison *comparison, const struct golden_maps *maps, const char *path,
                      struct error *err)
{
    struct golden_report *report = comparison->report;
    const struct golden_metrics *metrics = &report->shown->result.metrics;
    struct pixel_place focus = metrics->nonfinite_actual.count     ? metrics->nonfinite_actual.first
                               : metrics->nonfinite_expected.count ? metrics->nonfinite_expected.first
                                                                   : metrics->worst;
    struct golden_line summary = golden_summary(report);
    struct diff_panels panels = {&comparison->sides[SIDE_EXPECTED].raster,
                                 &comparison->sides[SIDE_ACTUAL].raster,
                                 maps->steps,
                                 focus.x,
                                 focus.y,
                                 summary.text,
                                 maps->flip,
                                 maps->judged};
    if (diff_panels_write(path, &panels, err))
        return error_prefix(err, "the comparison failed, with %s, and its diff picture is lost",
                            summary.text);
    report->diff_path = path;
    return PARITY_OK;
}

/* Pictures that cannot be compared can still be looked at. */
static void draw_mismatch(const struct comparison *comparison, const char *path)
{
    struct diff_panels panels = {&comparison->sides[SIDE_EXPECTED].raster,
                                 &comparison->sides[SIDE_ACTUAL].raster,
                                 .caption = "the pictures cannot be compared"};
    if (!diff_panels_write(path, &panels, &(struct error){0}))
        comparison->report->diff_path = path;
}

/* maps is NULL if nothing is to be drawn. Of several layers, the worst is measured again for them. */
static int compare_layers(struct comparison *comparison, struct golden_maps *maps, struct error *err)
{
    struct golden_report *report = comparison->report;
    struct golden_layer *worst = NULL;
    for (struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count; layer++) {
        if (!layer->absent_from &&
            compare_layer(comparison, layer, report->layer_count == 1 ? maps : NULL, err))
            return err->code;
        if (golden_layer_fails(layer))
            report->verdict = PARITY_FAIL;
        if (!layer->absent_from && (!worst || is_worse(&layer->result, &worst->result)))
            worst = layer;
    }
    report->shown = worst;
    bool lacks_maps = maps && report->layer_count > 1 && worst && golden_layer_fails(worst);
    return lacks_maps ? compare_layer(comparison, worst, maps, err) : PARITY_OK;
}

static int compare(struct comparison *comparison, const char *diff_path, struct arena *arena,
                   struct error *err)
{
    if (on_both_sides(comparison, open_side, err))
        return err->code;
    list_layers(comparison, arena);
    struct golden_maps maps = {0};
    int code = compare_layers(comparison, diff_path ? &maps : NULL, err);
    if (!code && maps.steps)
        code = write_diff(comparison, &maps, diff_path, err);
    else if (code == PARITY_EMISMATCH && diff_path)
        draw_mismatch(comparison, diff_path);
    golden_maps_finish(&maps);
    return code;
}

int golden_compare_files(const char *expected_path, const char *actual_path,
                         const struct golden_request *request, const char *diff_path, struct arena *arena,
                         struct golden_report *report, struct error *err)
{
    *report = (struct golden_report){PARITY_PASS,
                                     {expected_path, actual_path},
                                     .by_layers = request->layers.all || request->layers.count > 1};
    struct comparison comparison = {
        request, {{expected_path, request}, {actual_path, request}}, {request->region}, .report = report};
    struct golden_selection *selection = &comparison.selection;
    uint8_t *mask = NULL;
    if (golden_settings_check(&request->settings, err) || check_diff_spares(diff_path, expected_path, err) ||
        check_diff_spares(diff_path, actual_path, err) ||
        check_diff_spares(diff_path, request->mask_path, err) ||
        (request->mask_path &&
         mask_read(request->mask_path, &mask, &selection->mask_width, &selection->mask_height, err)))
        return err->code;
    selection->mask = mask;
    comparison.pool = thread_pool_create(available_cpus());
    int code = compare(&comparison, diff_path, arena, err);
    thread_pool_destroy(comparison.pool);
    for (size_t i = 0; i < COUNT_OF(comparison.sides); i++) {
        raster_finish(&comparison.sides[i].raster);
        raster_layers_finish(&comparison.sides[i].layers);
    }
    free(mask);
    return code;
}
