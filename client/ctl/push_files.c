#include "client/ctl/push_files.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/names.h"
#include "client/ctl/ctl.h"
#include "report/notes.h"
#include "report/terminal.h"
#include "stats/ingest.h"

/* What one push is made of. */
struct item {
    const char *path;
    struct picture values, squares;
    struct push push;
};

/* One pass over a set of files. */
struct reading {
    const struct file_set *set;
    const struct file_settings *settings;
    size_t count;
    struct model own_model, *model;
    json_t *notes;
    bool windows_differ;
    const char *counted, *uncounted; /* the first file that records its samples, and the first without */
};

static bool has_stem(const char *path, const char *stem)
{
    const char *name = basename(path), *dot = strrchr(name, '.');
    return dot && (size_t)(dot - name) == strlen(stem) && strncasecmp(name, stem, strlen(stem)) == 0;
}

int file_set_find(struct file_set *set, char *const *paths, size_t count, struct error *err)
{
    *set = (struct file_set){0};
    for (size_t i = 0; i < count; i++)
        if (path_list_add_pictures(&set->list, paths[i], err))
            return err->code;
    char **found = set->list.paths;
    set->sums = set->list.count == 2 && has_stem(found[0], "sum") && has_stem(found[1], "sum_sq");
    for (size_t i = 0; !set->sums && i < set->list.count; i++)
        if (has_stem(found[i], "sum_sq"))
            return error_set(err, PARITY_EINVAL,
                             "%s looks like sums of squares, not a batch; use --sum and --sum-sq", found[i]);
    return PARITY_OK;
}

void file_set_finish(struct file_set *set)
{
    path_list_finish(&set->list);
}

/* The caller finishes the reading even after a failure. */
static int reading_init(struct reading *reading, const struct file_set *set,
                        const struct file_settings *settings, struct error *err)
{
    size_t found = set->sums ? 1 : set->list.count;
    *reading = (struct reading){set, settings, found - settings->warmup};
    reading->model = settings->model ? settings->model : &reading->own_model;
    reading->notes = settings->notes ? settings->notes : json_array();
    if (settings->warmup >= found)
        return error_set(err, PARITY_ETOOFEW, "a warm-up of %u leaves nothing of the %zu pictures",
                         settings->warmup, found);
    if (!set->sums && settings->samples)
        return error_set(
            err, PARITY_EINVAL,
            "--samples and --ref-samples are for sums, and these are batches; --spp gives a batch's weight");
    return PARITY_OK;
}

/* A job and its folder give the same result, so where no file has a count, that is said on stderr alone. */
static void note_missing_counts(const struct reading *reading)
{
    if (reading->counted) {
        notes_add(
            reading->notes, "mixed_sample_counts", reading->uncounted,
            "no sample count is recorded, so it weighs 1, while files such as %s weigh their counts; the "
            "mean and its error may be wrong. --spp gives all files one weight",
            reading->counted);
        return;
    }
    bool in_suite = reading->settings->in_suite;
    json_t *remark = in_suite ? json_incref(reading->notes) : json_array();
    notes_add(remark, "no_sample_count", reading->uncounted,
              "no sample count is recorded%s, so it is taken as 1; %s gives it",
              reading->count > 1 ? " here or in the other files" : "", in_suite ? "the key 'spp'" : "--spp");
    if (!in_suite)
        notes_log(remark);
    json_decref(remark);
}

static void reading_finish(struct reading *reading, bool failed)
{
    if (!failed && reading->uncounted)
        note_missing_counts(reading);
    if (!reading->settings->in_suite)
        progress_clear();
    if (!reading->settings->notes) {
        notes_log(reading->notes);
        json_decref(reading->notes);
    }
}

static void item_finish(struct item *item)
{
    picture_finish(&item->values);
    picture_finish(&item->squares);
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

static void take_notes(struct reading *reading, const char *path, const struct picture *picture)
{
    const struct model *model = reading->model;
    notes_on_picture(reading->notes, path, picture);
    if (model->path[0] && !reading->windows_differ && data_windows_differ(picture, &model->picture)) {
        notes_on_windows(reading->notes, path, picture, model->path, &model->picture);
        reading->windows_differ = true;
    }
    note_crop(reading->notes, path, picture);
    const char **first = picture->samples ? &reading->counted : &reading->uncounted;
    if (!*first && !reading->set->sums && !reading->settings->spp)
        *first = path;
}

static int read_file(struct reading *reading, const char *path, struct picture *picture, bool first_time,
                     struct error *err)
{
    if (picture_read(path, reading->settings->layer, picture, err))
        return err->code;
    if (first_time)
        take_notes(reading, path, picture);
    return model_admit(reading->model, path, picture, err);
}

/* The caller finishes the item even after a failure. */
static int item_read(struct item *item, struct reading *reading, size_t number, bool first_time,
                     struct error *err)
{
    const struct file_set *set = reading->set;
    const struct file_settings *settings = reading->settings;
    const struct picture *values = &item->values, *squares = &item->squares;
    item->path = set->list.paths[settings->warmup + number];
    if (read_file(reading, item->path, &item->values, first_time, err) ||
        (set->sums && read_file(reading, set->list.paths[1], &item->squares, first_time, err)))
        return err->code;
    uint64_t given = set->sums ? settings->samples : settings->spp;
    if (set->sums && !given && !values->samples)
        return error_set(err, PARITY_EINVAL,
                         "%s holds sums; say of how many samples with --samples (or --ref-samples)",
                         item->path);
    item->push = (struct push){
        .sequence = number + 1,
        .width = values->width,
        .height = values->height,
        .kind = set->sums ? PARITY_SUMS : PARITY_BATCHES,
        .samples = given ? given : MAX(values->samples, 1),
        .pair_index = settings->paired ? (int64_t)(settings->first_index + number) : -1,
        .colour = colour_space_of(values),
        .lossy = values->lossy || squares->lossy,
        .half = values->half || squares->half,
        .values = values->values,
        .squares = squares->values,
    };
    return PARITY_OK;
}

static void show_progress(const struct reading *reading, const char *verb, size_t number)
{
    if (!reading->settings->in_suite)
        progress_show("%s %zu of %zu", verb, number + 1, reading->count);
}

static int check_items(struct reading *reading, struct error *err)
{
    int code = PARITY_OK;
    for (size_t i = 0; !code && i < reading->count; i++) {
        struct item item = {0};
        show_progress(reading, "checking", i);
        code = item_read(&item, reading, i, true, err);
        item_finish(&item);
    }
    return code;
}

static int send_item(parity_client *client, const char *job, const struct item *item, struct error *err)
{
    const struct push *push = &item->push;
    parity_layout layout = {push->width, push->height};
    const float *colour = push->colour.known ? push->colour.chromaticities : NULL;
    parity_batch batch = {sizeof batch,     job,    layout,      push->samples,
                          push->pair_index, colour, push->lossy, push->half};
    parity_sums sums = {sizeof sums,      job,    layout,      push->samples, PARITY_FLOAT32, false,
                        push->pair_index, colour, push->lossy, push->half};
    int code = push->kind == PARITY_SUMS ? parity_push_sums(client, &sums, push->values, push->squares)
                                         : parity_push_batch(client, &batch, push->values);
    return library_error(code, err) ? error_prefix(err, "%s", item->path) : PARITY_OK;
}

static int send_items(parity_client *client, const char *job, struct reading *reading, bool checked,
                      struct error *err)
{
    struct error nonfinite = {0};
    bool warned = false;
    for (size_t i = 0; i < reading->count; i++) {
        struct item item = {0};
        show_progress(reading, "pushing", i);
        int code =
            item_read(&item, reading, i, !checked, err) ? err->code : send_item(client, job, &item, err);
        item_finish(&item);
        if (code && code != PARITY_ENONFINITE)
            return i ? error_prefix(err, "after sending %zu of %zu files", i, reading->count) : code;
        if (code && !nonfinite.code)
            nonfinite = *err;
        if (item.values.lossy && !warned) {
            progress_clear();
            fprintf(stderr, "parityctl: warning: %s has lossy %s compression, which can shift the mean\n",
                    item.path, item.values.lossy);
            warned = true;
        }
    }
    *err = nonfinite;
    return err->code;
}

int push_files(parity_client *client, const char *job, const struct file_set *set,
               const struct file_settings *settings, struct error *err)
{
    struct reading reading;
    int code = reading_init(&reading, set, settings, err);
    bool several = reading.count > 1;
    if (!code && several)
        code = check_items(&reading, err);
    if (!code)
        code = send_items(client, job, &reading, several, err);
    reading_finish(&reading, code && code != PARITY_ENONFINITE);
    return code;
}

static int accumulate_item(struct accumulator **accumulator, struct item *item, const char *source,
                           struct error *err)
{
    struct push *push = &item->push;
    struct push_outcome outcome;
    push->source = source;
    push->time = NAN; /* how fast files are read says nothing of the renderer */
    if (!*accumulator && accumulator_create(push->width, push->height, push->kind, NULL, accumulator, err))
        return err->code;
    accumulator_push(*accumulator, push, 1, NULL, &outcome);
    if (outcome.err.code == PARITY_ENONFINITE) {
        progress_clear();
        fprintf(stderr, "parityctl: %s: %s\n", item->path, outcome.err.message);
    } else if (outcome.err.code) {
        return error_set(err, outcome.err.code, "%s: %s", item->path, outcome.err.message);
    }
    return PARITY_OK;
}

int accumulate_files(const struct file_set *set, const struct file_settings *settings,
                     struct accumulator **accumulator, struct error *err)
{
    struct reading reading;
    char source[RANDOM_NAME_BYTES];
    *accumulator = NULL;
    bool failed = reading_init(&reading, set, settings, err) || random_name(source, err);
    for (size_t i = 0; !failed && i < reading.count; i++) {
        struct item item = {0};
        show_progress(&reading, "reading", i);
        failed = item_read(&item, &reading, i, true, err) || accumulate_item(accumulator, &item, source, err);
        item_finish(&item);
    }
    reading_finish(&reading, failed);
    if (!failed)
        return PARITY_OK;
    accumulator_destroy(*accumulator);
    *accumulator = NULL;
    return err->code;
}
