#include <stdlib.h>
#include <strings.h>

#include "client/ctl/history.h"
#include "client/ctl/operand.h"
#include "report/notes.h"
#include "stats/given.h"

/* Only a variance of the mean can be written. */
static bool has_variance(const struct accumulator *job)
{
    return is_picture(job) ? job->noise.origin == PARITY_NOISE_GIVEN
                           : observation_count(job->kind, &job->weights) >= 2;
}

/* `row` has room for a row of means and one of variances. */
static void pack_plane(const struct plane *plane, double *row, float *mean, float *variance)
{
    const struct grid *grid = &plane->job->grid;
    double *variances = row + 3 * (size_t)grid->width;
    for (uint32_t y = 0; y < grid->height; y++) {
        plane_estimate_row(plane, y, row, variances);
        for (size_t x = 0; x < grid->width; x++) {
            for (size_t c = 0; c < plane->width; c++) {
                *mean++ = (float)row[3 * x + c];
                *variance++ = (float)variances[3 * x + c];
            }
        }
    }
}

/* The channels of a layer called "variance" would have the names of another's variances. */
static bool is_called_variance(const char *name)
{
    size_t length = strlen(VARIANCE_LAYER);
    return strncmp(name, VARIANCE_LAYER, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

/* Files were read with just the layers that were named. A job has all of its own, and a plain one no choice.
 */
static int choose_layers(const char *operand, const struct layers *layers, const struct file_settings *files,
                         bool chosen[PARITY_CHANNELS_MAX], struct error *err)
{
    bool all =
        operand_is_files(operand) || layers_are_plain(layers) || files->all_layers || !files->layer_count;
    for (uint32_t i = 0; i < layers->count; i++)
        chosen[i] = all;
    for (uint32_t i = 0; !all && i < files->layer_count; i++) {
        int found = layers_look_up(layers, files->layers[i]);
        if (found < 0)
            return error_set(err, PARITY_EMISMATCH, "%s has no one layer called '%s'; it has %s", operand,
                             files->layers[i], layers_named(layers).text);
        chosen[found] = true;
    }
    return PARITY_OK;
}

static int add_layer(struct picture *picture, const struct accumulator *job, uint32_t index, double *row,
                     struct error *err)
{
    const struct layer *layer = &job->layers->items[index];
    size_t pixels = (size_t)picture->width * picture->height, at = picture_values(picture);
    const char *names[PARITY_CHANNELS_MAX];
    for (uint32_t c = 0; c < layer->channels; c++)
        names[c] = layers_channel_name(job->layers, index, c);
    if (layers_add(picture->layers, layer->name, layer->channels, names, err))
        return err->code;
    for (const struct plane *plane = accumulator_layer(job, index);
         plane < job->planes + job->plane_count && plane->layer == index; at += pixels * plane++->width)
        pack_plane(plane, row, picture->values + at, picture->exported.variance + at);
    if (!picture->exported.spreads)
        return PARITY_OK;
    struct spread *spread = &picture->exported.spreads[picture->layers->count - 1];
    spread->count = layer_spread_values(picture->width, picture->height, layer->channels);
    if (!(spread->values = malloc(spread->count * sizeof *spread->values)))
        return error_no_memory(err);
    layer_get_spread(job, index, spread->values);
    return PARITY_OK;
}

/* The caller finishes the picture even after a failure. */
static int fill(struct picture *picture, const struct accumulator *job, const bool *chosen, const char *path,
                json_t *notes, struct error *err)
{
    struct export_record *record = &picture->exported;
    size_t values = (size_t)picture->width * picture->height * layers_channels(job->layers);
    bool with_spread = accumulator_has_spread(job);
    double *row = malloc(2 * (3 * sizeof *row) * picture->width);
    picture->layers = calloc(1, sizeof *picture->layers);
    picture->values = malloc(values * sizeof *picture->values);
    record->variance = malloc(values * sizeof *record->variance);
    record->spreads = with_spread ? calloc(job->layers->count, sizeof *record->spreads) : NULL;
    bool allocated =
        row && picture->layers && picture->values && record->variance && (record->spreads || !with_spread);
    int code = allocated ? PARITY_OK : error_no_memory(err);
    for (uint32_t i = 0; !code && i < job->layers->count; i++) {
        if (!chosen[i])
            continue;
        if (picture->layers->count == 0 || !is_called_variance(job->layers->items[i].name))
            code = add_layer(picture, job, i, row, err);
        else
            notes_add(notes, "not_exported", path,
                      "layer '%s' is left out, since the export's own variances have that name",
                      job->layers->items[i].name);
    }
    free(row);
    if (!has_variance(job)) {
        free(record->variance);
        record->variance = NULL;
    }
    return code;
}

static int write_estimate(const struct accumulator *job, const bool *chosen,
                          const struct colour_label *of_files, const char *path, json_t *notes,
                          struct error *err)
{
    bool counted = job->noise.origin != PARITY_NOISE_PER_SAMPLE && job->noise.origin != PARITY_NOISE_NONE;
    struct picture picture = {job->grid.width, job->grid.height, .samples = counted ? job->weights.total : 0,
                              .colour = *of_files};
    if (!of_files->id[0] && (job->colour.known || job->colour.id[0]))
        picture.colour =
            colour_label_from(job->colour.id, job->colour.known ? job->colour.chromaticities : NULL);
    history_record(job, path, &picture.exported, notes);
    bool failed = fill(&picture, job, chosen, path, notes, err) || picture_write_exr(path, &picture, err);
    picture_finish(&picture);
    if (!failed && !has_variance(job))
        fprintf(stderr, "parityctl: warning: %s has no variance, so %s holds only the mean\n",
                is_picture(job) ? "that picture's mean" : "one batch", path);
    return failed ? err->code : PARITY_OK;
}

static int export_to(struct ctl *ctl, const char *operand, const struct file_settings *files,
                     const char *path)
{
    const char *dot = strrchr(path, '.');
    struct accumulator *accumulator = NULL;
    if (!dot || strcasecmp(dot, ".exr") != 0)
        return error_set(&ctl->err, PARITY_EINVAL,
                         "export writes EXR, so the output must end in .exr, unlike %s", path);
    if (operand_read(ctl, operand, files, &accumulator))
        return ctl->err.code;
    bool chosen[PARITY_CHANNELS_MAX];
    int code = accumulator->weights.count == 0
                   ? error_set(&ctl->err, PARITY_ETOOFEW, "too few batches: %s has none", operand)
                   : choose_layers(operand, accumulator->layers, files, chosen, &ctl->err);
    if (!code)
        code =
            write_estimate(accumulator, chosen, &files->model->picture.colour, path, ctl->notes, &ctl->err);
    accumulator_destroy(accumulator);
    return code;
}

static enum exit_status run(struct ctl *ctl)
{
    struct model model = {0};
    struct file_settings files = {.model = &model};
    struct cli_option options[FILE_OPTIONS];
    file_options(&files, options);
    if (ctl_parse(ctl, options, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    if (export_to(ctl, job, &files, path))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{soso}", "job", json_text(job), "path", json_text(path)), "wrote %s",
                    path);
}

const struct command command_export = {
    "export",
    "JOB|FILE|DIR OUT.exr",
    "write a job's mean and variance as EXR",
    "R, G and B hold the mean, and variance.R, .G and .B the variance of that mean. Each of several\n"
    "layers has its own channels, such as Normal.X and variance.Normal.X. compare takes the file in\n"
    "place of the job.",
    2,
    2,
    run,
};
