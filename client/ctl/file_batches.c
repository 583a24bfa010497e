#include "client/ctl/file_batches.h"

#include <math.h>

#include "report/notes.h"
#include "report/terminal.h"

int reading_init(struct reading *reading, const struct file_set *set, const struct file_settings *settings,
                 struct error *err)
{
    bool sums = set->kind == SET_SUMS;
    size_t found = sums ? 1 : set->list.count;
    *reading = (struct reading){set, *settings, found - settings->warmup};
    if (!settings->model)
        reading->settings.model = &reading->own_model;
    if (!settings->notes)
        reading->settings.notes = reading->own_notes = json_array();
    if (set->kind == SET_MEAN_AND_VARIANCE)
        return error_set(
            err, PARITY_EINVAL,
            "%s looks like the variance of %s, and the two are no batches; compare takes them as they "
            "are, and save makes a state file of them",
            set->list.paths[1], set->list.paths[0]);
    if (settings->warmup >= found)
        return error_set(err, PARITY_ETOOFEW, "a warm-up of %u leaves nothing of the %zu pictures",
                         settings->warmup, found);
    if (!sums && settings->samples)
        return error_set(
            err, PARITY_EINVAL,
            "--samples and --ref-samples are for sums and finished pictures, and these are batches; "
            "--spp gives a batch's weight");
    if (sums && settings->running)
        return error_set(err, PARITY_EINVAL, "%s holds sums, which are no running averages",
                         set->list.paths[0]);
    return settings->running ? check_series(&set->list, settings->spp, err) : PARITY_OK;
}

/* A job and its folder give the same result, so where no file has a count, that is said on stderr alone. */
static void note_missing_counts(const struct reading *reading)
{
    if (reading->counted) {
        notes_add(
            reading->settings.notes, "mixed_sample_counts", reading->uncounted,
            "no sample count is recorded, so it weighs 1, while files such as %s weigh their counts; the "
            "mean and its error may be wrong. --spp gives all files one weight",
            reading->counted);
        return;
    }
    bool in_suite = reading->settings.in_suite;
    json_t *remark = in_suite ? json_incref(reading->settings.notes) : json_array();
    notes_add(remark, "no_sample_count", reading->uncounted,
              "no sample count is recorded%s, so it is taken as 1; %s gives it",
              reading->count > 1 ? " here or in the other files" : "", in_suite ? "the key 'spp'" : "--spp");
    if (!in_suite)
        notes_log(remark);
    json_decref(remark);
}

void reading_finish(struct reading *reading, bool failed)
{
    if (!failed && reading->uncounted)
        note_missing_counts(reading);
    if (!reading->settings.in_suite)
        progress_clear();
    notes_log(reading->own_notes);
    json_decref(reading->own_notes);
    running_files_finish(&reading->running);
}

void item_finish(struct item *item)
{
    picture_finish(&item->values);
    picture_finish(&item->squares);
}

static int check_layers(struct reading *reading, const char *path, struct picture *picture, struct error *err)
{
    bool stands_in = picture->choice.stands_in;
    if (!reading->first_path) {
        reading->first_path = path;
        reading->layers = *layers_or_plain(picture->layers);
        reading->stands_in = stands_in;
    }
    if (stands_in != reading->stands_in)
        return error_set(err, PARITY_EMISMATCH, "the layers differ: %s has %s, which %s lacks",
                         stands_in ? reading->first_path : path, reading->settings.layers[0],
                         stands_in ? path : reading->first_path);
    return align_layers(reading->first_path, &reading->layers, path, picture, err);
}

static int read_file(struct reading *reading, const char *path, struct picture *picture, struct error *err)
{
    const struct file_settings *settings = &reading->settings;
    json_t *notes = reading->is_noted ? NULL : settings->notes;
    if (file_read(path, settings, false, picture, err) ||
        file_admit(path, picture, settings->model, notes, err))
        return err->code;
    if (notes && picture->choice.has_variance)
        notes_add(
            notes, "export_as_batch", path,
            "it looks like an export, and counts here as one batch, without its variance; compare takes "
            "the file itself as a side, variance and all");
    return check_layers(reading, path, picture, err);
}

static int weigh_batch(struct item *item, struct reading *reading, struct error *err)
{
    const struct file_settings *settings = &reading->settings;
    uint64_t recorded = item->values.samples;
    item->push.samples = settings->spp ? settings->spp : MAX(recorded, 1);
    item->push.counted = settings->spp || recorded;
    if (settings->spp)
        return PARITY_OK;
    if (!recorded && settings->needs_counts)
        return error_set(
            err, PARITY_EINVAL,
            "%s records no sample count, and the other side's noise is to be judged from the noise "
            "of one sample here; give each file's count with %s",
            item->path, settings->in_suite ? "the key 'spp'" : "--spp");
    const char **first = recorded ? &reading->counted : &reading->uncounted;
    *first = *first ? *first : item->path;
    return PARITY_OK;
}

static int read_squares(struct item *item, struct reading *reading, struct error *err)
{
    item->push.kind = PARITY_SUMS;
    item->push.samples = reading->settings.samples ? reading->settings.samples : item->values.samples;
    if (read_file(reading, reading->set->list.paths[1], &item->squares, err))
        return err->code;
    return item->push.samples
               ? PARITY_OK
               : error_set(err, PARITY_EINVAL,
                           "%s holds sums; say of how many samples with --samples (or --ref-samples)",
                           item->path);
}

/* A warm-up's samples are in every later average too, so its last file is needed to take them out. */
static int start_running(struct reading *reading, struct error *err)
{
    uint32_t warmup = reading->settings.warmup;
    running_files_finish(&reading->running);
    if (warmup == 0)
        return PARITY_OK;
    struct item last = {reading->set->list.paths[warmup - 1]};
    bool failed = read_file(reading, last.path, &last.values, err) ||
                  running_files_take(&reading->running, last.path, warmup - 1, reading->settings.spp,
                                     &last.values, &last.push, err);
    item_finish(&last);
    return failed ? err->code : PARITY_OK;
}

static int take_step(struct item *item, struct reading *reading, size_t index, struct error *err)
{
    if (running_files_take(&reading->running, item->path, index, reading->settings.spp, &item->values,
                           &item->push, err))
        return err->code;
    if (item->push.coarse && !reading->is_noted)
        notes_add(
            reading->settings.notes, "coarse", item->path,
            "%s floats can no longer hold the step from the average before, so its noise is partly rounding; "
            "save %sless often, or start the average afresh",
            item->values.half ? "16-bit" : "32-bit", item->values.half ? "32-bit floats, or save " : "");
    return PARITY_OK;
}

int item_read(struct item *item, struct reading *reading, size_t number, const char *verb, struct error *err)
{
    const struct file_settings *settings = &reading->settings;
    const struct picture *values = &item->values, *squares = &item->squares;
    size_t index = settings->warmup + number;
    *item = (struct item){reading->set->list.paths[index]};
    if (verb && !settings->in_suite)
        progress_show("%s %zu of %zu", verb, number + 1, reading->count);
    if ((settings->running && number == 0 && start_running(reading, err)) ||
        read_file(reading, item->path, &item->values, err) ||
        (reading->set->kind == SET_SUMS ? read_squares(item, reading, err)
         : settings->running            ? take_step(item, reading, index, err)
                                        : weigh_batch(item, reading, err)))
        return err->code;
    struct push *push = &item->push;
    push->sequence = number + 1;
    push->width = values->width;
    push->height = values->height;
    push->pair_index = settings->paired ? (int64_t)(settings->first_index + number) : -1;
    push->colour = colour_space_of(values);
    push->lossy = values->lossy || squares->lossy;
    push->half = values->half || squares->half;
    push->values = values->values;
    push->squares = squares->values;
    push->layers = values->layers;
    return PARITY_OK;
}

int item_accumulate(struct item *item, const char *source, struct thread_pool *pool,
                    struct accumulator **accumulator, struct error *err)
{
    struct push *push = &item->push;
    struct push_outcome outcome;
    push->source = source;
    push->time = NAN; /* how fast files are read says nothing of the renderer */
    if (!*accumulator &&
        accumulator_create(push->width, push->height, push->kind, push->layers, accumulator, err))
        return err->code;
    accumulator_push(*accumulator, push, 1, pool, &outcome);
    return outcome.err.code ? error_set(err, outcome.err.code, "%s: %s", item->path, outcome.err.message)
                            : PARITY_OK;
}
