/* A job's status, its history, its layers, and the picture of one of their planes. A large picture is thinned
 * rather than averaged: that reads a fraction of it, and what is shown stays real pixels with their real
 * noise. */
#include <math.h>

#include "daemon/http/snapshot.h"
#include "image/shading.h"
#include "report/json.h"
#include "report/result.h"
#include "stats/layer_summary.h"

#define VALUES 4            /* to a pixel: its mean, and the RMS of the three standard errors */
#define SHADING_PIXELS 4096 /* are enough to choose an exposure by */

static int read_arguments(const struct exchange *exchange, struct arguments *arguments, struct error *err)
{
    const struct cli_option table[] = {
        {"name", NULL, option_text, &arguments->question.test},
        {"layer", NULL, option_text, &arguments->layer},
        {"channel", NULL, option_u32, &arguments->channel},
        {"window", NULL, option_region, &arguments->window},
        {NULL},
    };
    return arguments_read(exchange, table, err);
}

static struct snapshot_size measure(const struct arguments *arguments, const parity_status *status)
{
    struct level cells = window_cells_of(arguments, status->width, status->height).cells;
    return (struct snapshot_size){VALUES * (size_t)cells.columns * cells.rows,
                                  3 * sizeof(float) * SHADING_PIXELS};
}

static json_t *history_json(const struct ledger *ledger)
{
    json_t *history = json_array();
    for (size_t i = 0; i < ledger->milestone_count; i++) {
        const struct milestone *then = &ledger->milestones[i];
        json_array_append_new(history, json_pack("{sIso}", "samples", (json_int_t)then->samples, "noise",
                                                 json_number_or_null(then->noise)));
    }
    return history;
}

static json_t *layers_json(const struct accumulator *job)
{
    json_t *layers = json_array();
    for (uint32_t i = 0; i < job->layers->count; i++) {
        const struct layer *layer = &job->layers->items[i];
        double means[PARITY_CHANNELS_MAX], noise = summarise_layer(job, i, means);
        json_t *names = json_array(), *mean = json_array();
        for (uint32_t c = 0; c < layer->channels; c++) {
            json_array_append_new(names, json_text(layers_channel_name(job->layers, i, c)));
            json_array_append_new(mean, json_number_or_null(means[c]));
        }
        json_array_append_new(layers, json_pack("{sosososo}", "name", json_text(layer->name), "channel_names",
                                                names, "mean", mean, "noise", json_number_or_null(noise)));
    }
    return layers;
}

static json_t *warnings_json(const parity_status *status)
{
    json_t *warnings = json_array();
    struct troubles found = status_troubles(status);
    for (const struct trouble *trouble = found.items; trouble < found.items + found.count; trouble++)
        json_array_append_new(warnings, trouble->fails ? json_sprintf("%s: %s", trouble->label, trouble->text)
                                                       : json_string(trouble->text));
    return warnings;
}

static const struct plane *find_plane(const struct accumulator *job, const struct arguments *arguments,
                                      struct error *err)
{
    int layer = arguments->layer ? layers_look_up(job->layers, arguments->layer) : 0;
    if (layer < 0)
        error_format(err, PARITY_EMISMATCH, "%s has no one layer called '%s'; it has %s",
                     arguments->question.test, arguments->layer, layers_named(job->layers).text);
    else if (arguments->channel >= job->layers->items[layer].channels)
        error_format(err, PARITY_EMISMATCH, "layer '%s' has no channel %u", job->layers->items[layer].name,
                     arguments->channel);
    else
        return accumulator_layer(job, (uint32_t)layer) + arguments->channel / PLANE_CHANNELS;
    return NULL;
}

static void read_pixels(const struct plane *plane, const struct window_cells *window, float *values)
{
    const parity_rect *rect = &window->rect;
    double scale = pixel_variance_scale(plane->job) / 3;
    for (uint32_t y = rect->y; y < rect->y + rect->height; y += window->cells.side) {
        for (uint32_t x = rect->x; x < rect->x + rect->width; x += window->cells.side, values += VALUES) {
            struct pixel pixel = plane_pixel(plane, x, y);
            for (size_t c = 0; c < 3; c++)
                values[c] = (float)pixel.mean[c];
            values[3] = (float)sqrt(MAX(pixel.m2[0] + pixel.m2[1] + pixel.m2[2], 0) * scale);
        }
    }
}

/* By some of the pixels that are not black, which may be few. */
static json_t *shading_json(const float *pixels, size_t count, bool may_be_depth, float *sample)
{
    size_t stride = divide_up(count, SHADING_PIXELS) | 1, lit = 0, taken = 0;
    for (const float *pixel = pixels; pixel < pixels + VALUES * count; pixel += VALUES)
        if ((pixel[0] != 0 || pixel[1] != 0 || pixel[2] != 0) && lit++ % stride == 0)
            memcpy(sample + 3 * taken++, pixel, 3 * sizeof *pixel);
    struct shading shading = choose_shading(sample, sample, 3 * taken, may_be_depth);
    return taken ? json_pack("{siso}", "exposure", shading.exposure, "signed_range",
                             json_number_or_null(shading.signed_range))
                 : json_null();
}

static int take(const struct task *task, const struct arguments *arguments, float *floats, void *workspace,
                json_t **head, struct error *err)
{
    const struct accumulator *job = task->job->accumulator;
    const struct plane *plane = find_plane(job, arguments, err);
    if (!plane)
        return err->code;
    parity_status status;
    accumulator_status(job, &status);
    copy_text(status.job, sizeof status.job, arguments->question.test);
    struct window_cells window = window_cells_of(arguments, status.width, status.height);
    read_pixels(plane, &window, floats);
    *head = json_pack(
        "{sososisosososbso}", "status", status_json(&status), "layer",
        json_text(job->layers->items[plane->layer].name), "first_channel", plane->first, "layers",
        layers_json(job), "history", history_json(&job->ledger), "warnings", warnings_json(&status),
        "stopped_converging", status_stopped_converging(&status), "shading",
        shading_json(floats, (size_t)window.cells.columns * window.cells.rows, plane->width == 1, workspace));
    return window_cells_describe(&window, *head, err);
}

enum MHD_Result route_job(const struct exchange *exchange)
{
    static const struct snapshot_type job_snapshot = {read_arguments, measure, take};
    return snapshot_start(exchange, &job_snapshot);
}
