#include "client/ctl/file_set.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "report/notes.h"

#define VARIANCE_ENDING "_var"

static bool has_stem(const char *path, const char *stem)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && (size_t)(dot - name) == strlen(stem) && strncasecmp(name, stem, strlen(stem)) == 0;
}

bool variance_path_of(const char *picture, char path[PATH_MAX])
{
    const char *dot = strrchr(basename(picture), '.');
    return dot && snprintf(path, PATH_MAX, "%.*s" VARIANCE_ENDING "%s", (int)(dot - picture), picture, dot) <
                      PATH_MAX;
}

/* The picture in the list whose variance the file at `index` is; else NULL. */
static char **find_mean(const struct path_list *list, size_t index)
{
    const char *variance = list->paths[index], *ending = strcasestr(basename(variance), VARIANCE_ENDING ".");
    size_t stem = ending ? (size_t)(ending - variance) : 0;
    for (char **path = list->paths; ending && path < list->paths + list->count; path++)
        if (strncmp(*path, variance, stem) == 0 && strrchr(*path, '.') == *path + stem)
            return path;
    return NULL;
}

/* How much of the file's name comes before a last word `word` and its separator; -1 if it ends otherwise. */
static int length_before(const char *path, const char *word)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    int before = (int)(dot ? (size_t)(dot - name) : strlen(name)) - (int)strlen(word);
    if (before < 0 || strncasecmp(name + before, word, strlen(word)) != 0)
        return -1;
    return before == 0 ? 0 : strchr("_-. ", name[before - 1]) ? before - 1 : -1;
}

static int length_before_variance(const char *path)
{
    return MAX(length_before(path, "var"), length_before(path, "variance"));
}

/* As NAME or NAME_mean is to NAME-variance, and any other picture to a bare "variance". */
static bool looks_like_mean_of(const char *path, const char *variance, int length)
{
    const char *name = basename(path);
    if (length == 0)
        return length_before_variance(path) < 0;
    return strncasecmp(name, basename(variance), (size_t)length) == 0 &&
           (strrchr(name, '.') == name + length || length_before(path, "mean") == length);
}

/* Only of NAME_var is it known that it holds the variance of one sample, and not that of the mean. */
static int refuse_other_variances(const struct path_list *list, struct error *err)
{
    for (char **variance = list->paths; variance < list->paths + list->count; variance++) {
        int length = length_before_variance(*variance);
        for (char **mean = list->paths; length >= 0 && mean < list->paths + list->count; mean++)
            if (looks_like_mean_of(*mean, *variance, length))
                return error_set(
                    err, PARITY_EINVAL,
                    "%s looks like the variance of %s, not a batch; if it is the variance of one "
                    "sample, give compare or save that picture alone, and this file as --ref-variance",
                    *variance, *mean);
    }
    return PARITY_OK;
}

static int find_variance(struct file_set *set, struct error *err)
{
    char **found = set->list.paths;
    for (size_t i = 0; i < set->list.count; i++) {
        char **mean = find_mean(&set->list, i), *variance = found[i];
        if (!mean)
            continue;
        if (set->list.count > 2)
            return error_set(
                err, PARITY_EINVAL,
                "%s looks like the variance of %s, not a batch; to compare with that pair, name the "
                "picture in place of its folder",
                variance, *mean);
        found[0] = *mean;
        found[1] = variance;
        set->kind = SET_MEAN_AND_VARIANCE;
        return PARITY_OK;
    }
    return refuse_other_variances(&set->list, err);
}

int file_set_find(struct file_set *set, char *const *paths, size_t count, struct error *err)
{
    *set = (struct file_set){0};
    for (size_t i = 0; i < count; i++)
        if (path_list_add_pictures(&set->list, paths[i], err))
            return err->code;
    char **found = set->list.paths;
    if (set->list.count == 2 && has_stem(found[0], "sum") && has_stem(found[1], "sum_sq")) {
        set->kind = SET_SUMS;
        return PARITY_OK;
    }
    for (size_t i = 0; i < set->list.count; i++)
        if (has_stem(found[i], "sum_sq"))
            return error_set(err, PARITY_EINVAL,
                             "%s looks like sums of squares, not a batch; use --sum and --sum-sq", found[i]);
    return find_variance(set, err);
}

void file_set_finish(struct file_set *set)
{
    path_list_finish(&set->list);
}

int file_read(const char *path, const struct file_settings *settings, bool with_variance,
              struct picture *picture, struct error *err)
{
    struct layer_request request = {.names = settings->layers,
                                    .count = settings->layer_count,
                                    .all = settings->all_layers,
                                    .may_stand_in = settings->may_stand_in,
                                    .with_variance = with_variance,
                                    .known_as = settings->model->layer_names};
    return picture_read(path, &request, picture, err);
}

static void note_crop(json_t *notes, const char *path, const struct picture *picture)
{
    struct window data = visible_data(picture);
    if (data.width == 0 || data.height == 0)
        notes_add(notes, "cropped", path, "the data window lies outside the frame, which is all black");
    else if (data.width < picture->width || data.height < picture->height)
        notes_add(notes, "cropped", path,
                  "the data window covers only part of the %ux%u frame, and the rest is judged as black; "
                  "--region %" PRId64 ",%" PRId64 ",%u,%u leaves that out",
                  picture->width, picture->height, data.x, data.y, data.width, data.height);
}

static bool is_endless_depth(const struct picture *picture, uint32_t index)
{
    const struct layer *layer = &picture->layers->items[index];
    const char *name = layer->name, *dot = strrchr(name, '.');
    if (!strcasestr(name, "depth") && !strcasestr(name, "distance") &&
        strcasecmp(dot ? dot + 1 : name, "Z") != 0)
        return false;
    size_t pixels = (size_t)picture->width * picture->height;
    const float *values = picture->values + pixels * channels_before(picture->layers, index);
    for (size_t i = 0; i < pixels * layer->channels; i++)
        if (isinf(values[i]))
            return true;
    return false;
}

/* Inf there is no fault of the renderer's, so it must not spoil the other layers' job for good. */
static int check_depths(const char *path, const struct picture *picture, json_t *notes, struct error *err)
{
    for (uint32_t i = 0; picture->layers && i < picture->layers->count; i++) {
        if (!is_endless_depth(picture, i))
            continue;
        error_format(
            err, PARITY_EINVAL,
            "layer '%s' holds Inf, as the depth of a background can, and Inf has no mean; name the other "
            "layers with --layer, or save a finite depth there%s",
            picture->layers->items[i].name, picture->half ? ", in 32-bit floats" : "");
        if (picture->layers->count > 1)
            return error_prefix(err, "%s", path);
        notes_add(notes, "infinite_depth", path, "%s", err->message);
    }
    return PARITY_OK;
}

int file_admit(const char *path, const struct picture *picture, struct model *model, json_t *notes,
               struct error *err)
{
    if (notes) {
        notes_on_picture(notes, path, picture);
        if (model->path[0] && !model->windows_differ && data_windows_differ(picture, &model->picture)) {
            notes_on_windows(notes, path, picture, model->path, &model->picture);
            model->windows_differ = true;
        }
        note_crop(notes, path, picture);
        if (check_depths(path, picture, notes, err))
            return err->code;
    }
    return model_admit(model, path, picture, err);
}
