#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "client/ctl/operand.h"
#include "report/result.h"
#include "stats/layer_summary.h"

struct listing {
    parity_status *jobs;
    size_t count;
};

static int collect(const parity_status *status, void *context)
{
    struct listing *listing = context;
    listing->jobs[listing->count++] = *status;
    return listing->count == LIMIT_JOBS;
}

static void print_listing(const struct ctl *ctl, const struct listing *listing)
{
    if (ctl->json) {
        json_t *jobs = json_array();
        for (size_t i = 0; i < listing->count; i++)
            json_array_append_new(jobs, status_json(&listing->jobs[i]));
        json_print(json_pack("{so}", "jobs", jobs));
        return;
    }
    size_t width = strlen("JOB");
    for (size_t i = 0; i < listing->count; i++)
        width = MAX(width, strlen(listing->jobs[i].job));
    if (listing->count)
        status_print_heading(stdout, palette_for(stdout), (int)width);
    else
        puts("No jobs yet. A renderer's first push, or 'parityctl push', creates one.");
    for (size_t i = 0; i < listing->count; i++)
        status_print_row(stdout, &listing->jobs[i], (int)width);
}

static int list_jobs(struct ctl *ctl)
{
    if (ctl_connect(ctl, NULL))
        return ctl->err.code;
    struct listing listing = {calloc(LIMIT_JOBS, sizeof(parity_status)), 0};
    if (!listing.jobs)
        return error_no_memory(&ctl->err);
    int code = library_error(parity_list_jobs(ctl->client, collect, &listing), &ctl->err);
    if (!code)
        print_listing(ctl, &listing);
    free(listing.jobs);
    return code;
}

static int collect_layer(const parity_layer_status *layer, void *layers)
{
    json_t *names = json_array(), *means = json_array();
    for (uint32_t c = 0; c < layer->channels; c++) {
        json_array_append_new(names, json_text(layer->channel_names[c]));
        json_array_append_new(means, json_number_or_null(layer->mean[c]));
    }
    return json_array_append_new(layers, json_pack("{sosisososo}", "name", json_text(layer->name), "channels",
                                                   (int)layer->channels, "channel_names", names, "mean",
                                                   means, "noise", json_number_or_null(layer->noise)));
}

static void collect_layers(const struct accumulator *accumulator, json_t *layers)
{
    for (uint32_t i = 0; i < accumulator->layers->count; i++) {
        const struct layer *layer = &accumulator->layers->items[i];
        const char *names[PARITY_CHANNELS_MAX];
        double means[PARITY_CHANNELS_MAX];
        for (uint32_t c = 0; c < layer->channels; c++)
            names[c] = layers_channel_name(accumulator->layers, i, c);
        parity_layer_status status = {sizeof status, layer->name, layer->channels,
                                      names,         means,       summarise_layer(accumulator, i, means)};
        collect_layer(&status, layers);
    }
}

static double real_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* Up to three channels each have their mean; more have theirs in all. */
static void print_channels(const json_t *names, const json_t *means)
{
    size_t count = json_array_size(means);
    const char *first = json_string_value(json_array_get(names, 0));
    double sum = 0;
    for (size_t c = 0; c < count; c++) {
        const char *name = json_string_value(json_array_get(names, c));
        sum += real_of(json_array_get(means, c));
        if (count <= PLANE_CHANNELS)
            printf("  %s%s%s", name, *name ? " " : "", number(real_of(json_array_get(means, c)), 4).text);
    }
    if (count > PLANE_CHANNELS)
        printf("  %s in %zu channels", number(sum / (double)count, 4).text, count);
    if (count > PLANE_CHANNELS && *first)
        printf(", %s to %s", first, json_string_value(json_array_get(names, count - 1)));
    putchar('\n');
}

static const char *name_of(const json_t *layer)
{
    return json_string_value(json_object_get(layer, "name"));
}

static void print_layers(const json_t *layers)
{
    const struct palette *palette = palette_for(stdout);
    size_t count = json_array_size(layers), width = strlen("LAYER");
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        width = MAX(width, strlen(name_of(json_array_get(layers, i))));
    printf("\n  %s%-*s  %7s  MEAN%s\n", palette->dim, (int)width, "LAYER", "NOISE", palette->reset);
    for (size_t i = 0; i < count; i++) {
        const json_t *layer = json_array_get(layers, i);
        double noise = real_of(json_object_get(layer, "noise"));
        printf("  %-*s  %7s", (int)width, name_of(layer), isnan(noise) ? "-" : percent(noise).text);
        print_channels(json_object_get(layer, "channel_names"), json_object_get(layer, "mean"));
    }
}

static bool is_plain(const parity_status *status, const char *main_layer)
{
    return status->layers <= 1 && status->channels == PLANE_CHANNELS && strcmp(main_layer, PLAIN_LAYER) == 0;
}

/* None for a plain job. Where its status shows that, the daemon is spared reading an evicted job back. */
static int fetch_layers(struct ctl *ctl, const parity_status *status, json_t *layers)
{
    if (is_plain(status, status->layer))
        return PARITY_OK;
    if (library_error(parity_list_layers(ctl->client, status->job, collect_layer, layers), &ctl->err))
        return ctl->err.code;
    if (json_array_size(layers) && is_plain(status, name_of(json_array_get(layers, 0))))
        json_array_clear(layers);
    return PARITY_OK;
}

static int read_status(struct ctl *ctl, const char *operand, const struct file_settings *files,
                       parity_status *status, json_t *layers)
{
    if (!operand_is_path(operand)) {
        if (!ctl_connect(ctl, NULL) &&
            !library_error(parity_get_status(ctl->client, operand, status), &ctl->err))
            return fetch_layers(ctl, status, layers);
        operand_hint(operand, &ctl->err);
        return ctl->err.code;
    }
    struct accumulator *accumulator = NULL;
    if (operand_read(ctl, operand, files, &accumulator))
        return ctl->err.code;
    accumulator_status(accumulator, status);
    if (!is_plain(status, status->layer))
        collect_layers(accumulator, layers);
    accumulator_destroy(accumulator);
    status->idle_seconds = clock_wall() - status->last_push;
    /* The end of a long path says more than its start. */
    copy_text(status->job, sizeof status->job,
              operand + strlen(operand) - MIN(strlen(operand), PARITY_NAME_MAX));
    return PARITY_OK;
}

static void print_status(const struct ctl *ctl, const parity_status *status, json_t *layers)
{
    if (ctl->json) {
        json_t *object = status_json(status);
        if (json_array_size(layers))
            json_object_set(object, "layer_list", layers);
        json_print(object);
        return;
    }
    status_print(stdout, palette_for(stdout), status);
    print_layers(layers);
}

static enum exit_status run(struct ctl *ctl)
{
    struct file_settings files = {0};
    struct cli_option options[FILE_OPTIONS];
    parity_status status = {.size = sizeof status};
    file_options(&files, options);
    if (ctl_parse(ctl, options, NULL))
        return EXIT_ERROR;
    if (ctl->operands.count == 0)
        return list_jobs(ctl) ? EXIT_ERROR : EXIT_PASS;
    json_t *layers = json_array();
    int code = read_status(ctl, ctl->operands.words[0], &files, &status, layers);
    if (!code) {
        warn_of_idle_layers(ctl->operands.words[0], &files, "shown");
        print_status(ctl, &status, layers);
    }
    json_decref(layers);
    return code ? EXIT_ERROR : EXIT_PASS;
}

const struct command command_status = {
    "status",
    "[JOB|FILE|DIR]",
    "show a job, or list them all",
    "Shows size, samples, sources, rate, mean, noise and the time since the last push, and lists the\n"
    "layers. Noise is a pixel's RMS standard error over the picture's mean.",
    0,
    1,
    run,
};
