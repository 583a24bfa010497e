#include "client/ctl/finished.h"

#include <unistd.h>

#include "client/ctl/history.h"
#include "report/notes.h"
#include "stats/given.h"

struct finished {
    const struct file_settings *settings;
    const char *path, *variance_path;
    char beside[PATH_MAX];
    struct picture mean, variance;
    const double *spreads[PARITY_CHANNELS_MAX];
};

static const char *find_variance(struct finished *finished, const struct file_set *set)
{
    const char *found = NULL;
    if (finished->settings->variance || finished->settings->exact)
        return finished->settings->variance;
    if (set->kind == SET_MEAN_AND_VARIANCE)
        found = set->list.paths[1];
    else if (!finished->mean.exported.variance && variance_path_of(finished->path, finished->beside) &&
             access(finished->beside, F_OK) == 0)
        found = finished->beside;
    if (found)
        notes_add(finished->settings->notes, "variance_beside", finished->path,
                  "%s is taken as the variance of one of its samples", found);
    return found;
}

static int read_variance(struct finished *finished, struct error *err)
{
    const char *path = finished->variance_path;
    struct picture *variance = &finished->variance;
    struct grid size = {.width = finished->mean.width, .height = finished->mean.height};
    struct file_settings settings = *finished->settings;
    settings.may_stand_in = true;
    if (strcmp(path, finished->path) == 0)
        return error_set(err, PARITY_EINVAL, "%s cannot be its own variance", path);
    if (file_read(path, &settings, false, variance, err) ||
        check_same_size(finished->path, &size, path, variance->width, variance->height, err))
        return err->code;
    /* The variance of a scalar may have been saved as a grey picture. */
    if (!variance->layers && picture_make_grey(&finished->mean, err))
        return err->code;
    return align_layers(finished->path, layers_or_plain(finished->mean.layers), path, variance, err);
}

static const double *const *find_spreads(struct finished *finished)
{
    const struct picture *mean = &finished->mean;
    const struct layers *layers = layers_or_plain(mean->layers);
    for (uint32_t i = 0; i < layers->count; i++) {
        if (!mean->exported.spreads ||
            mean->exported.spreads[i].count !=
                layer_spread_values(mean->width, mean->height, layers->items[i].channels))
            return NULL;
        finished->spreads[i] = mean->exported.spreads[i].values;
    }
    return finished->spreads;
}

static parity_noise origin_of(const struct finished *finished)
{
    return finished->settings->exact          ? PARITY_NOISE_NONE
           : finished->variance_path          ? PARITY_NOISE_PER_SAMPLE
           : finished->mean.exported.variance ? PARITY_NOISE_GIVEN
           : finished->settings->is_reference ? PARITY_NOISE_BORROWED
                                              : PARITY_NOISE_MEASURED;
}

static int build(struct finished *finished, struct accumulator **accumulator, struct error *err)
{
    const struct file_settings *settings = finished->settings;
    const struct picture *mean = &finished->mean;
    parity_noise origin = origin_of(finished);
    uint64_t samples = settings->samples ? settings->samples : mean->samples;
    if (settings->running)
        return error_set(err, PARITY_EINVAL, "%s is one finished picture, and no series of running averages",
                         finished->path);
    if (origin == PARITY_NOISE_BORROWED && !samples)
        return error_set(
            err, PARITY_ETOOFEW,
            "%s is one picture, and records neither its noise nor its sample count; give the count with "
            "--ref-samples N, the variance of one sample with --ref-variance FILE, or --ref-exact if it "
            "has no noise",
            finished->path);
    if (file_admit(finished->path, mean, settings->model, settings->notes, err) ||
        (finished->variance_path && read_variance(finished, err)))
        return err->code;
    struct given_picture given = {
        .width = mean->width,
        .height = mean->height,
        .layers = mean->layers,
        .origin = origin,
        .samples = samples,
        .colour = colour_space_of(mean),
        .lossy = mean->lossy != NULL,
        .half = mean->half,
        .precision = PARITY_FLOAT32,
        .mean = mean->values,
        .variance = origin == PARITY_NOISE_GIVEN ? mean->exported.variance : finished->variance.values,
        .spreads = origin == PARITY_NOISE_GIVEN ? find_spreads(finished) : NULL,
    };
    if (accumulator_from_picture(&given, accumulator, err))
        return finished->variance_path
                   ? error_prefix(err, "%s with %s", finished->path, finished->variance_path)
                   : error_prefix(err, "%s", finished->path);
    return history_restore(mean->exported.history, finished->path, *accumulator, settings->notes, err);
}

int finished_read(const struct file_set *set, const struct file_settings *settings,
                  struct accumulator **accumulator, struct error *err)
{
    struct finished finished = {settings, set->list.paths[0]};
    *accumulator = NULL;
    if (set->list.count > 1 && set->kind != SET_MEAN_AND_VARIANCE)
        return settings->exact || settings->variance
                   ? error_set(err, PARITY_EINVAL, "%s is for one picture, but %s is one of %zu",
                               settings->variance       ? "--ref-variance"
                               : settings->is_reference ? "--ref-exact"
                                                        : "--exact",
                               finished.path, set->list.count)
                   : PARITY_OK;
    int code = file_read(finished.path, settings, true, &finished.mean, err);
    if (!code)
        finished.variance_path = find_variance(&finished, set);
    if (!code && origin_of(&finished) != PARITY_NOISE_MEASURED)
        code = build(&finished, accumulator, err);
    picture_finish(&finished.mean);
    picture_finish(&finished.variance);
    if (code) {
        accumulator_destroy(*accumulator);
        *accumulator = NULL;
    }
    return code;
}
