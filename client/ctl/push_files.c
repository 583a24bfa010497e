#include "client/ctl/push_files.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/clock.h"
#include "base/names.h"
#include "client/ctl/ctl.h"
#include "report/terminal.h"
#include "stats/ingest.h"

#define KEPT_BYTES                                                                                           \
    ((size_t)1 << 30) /* of pictures, between checking and pushing; the rest are read again                  \
                       */

/* What one push is made of. */
struct item {
    const char *path;
    struct picture values, squares;
    struct push push;
};

struct colour_space colour_space_of(const struct picture *picture)
{
    struct colour_space colour = {picture->has_chromaticities};
    memcpy(colour.chromaticities, picture->chromaticities, sizeof colour.chromaticities);
    return colour;
}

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

static int count_items(const struct file_set *set, const struct file_settings *settings, size_t *count,
                       struct error *err)
{
    size_t found = set->sums ? 1 : set->list.count;
    if (settings->warmup >= found)
        return error_set(err, PARITY_ETOOFEW, "a warm-up of %u leaves nothing of the %zu pictures",
                         settings->warmup, found);
    if (!set->sums && settings->samples)
        return error_set(
            err, PARITY_EINVAL,
            "--samples and --ref-samples are for sums, and these are batches; --spp gives a batch's weight");
    *count = found - settings->warmup;
    return PARITY_OK;
}

static void item_finish(struct item *item)
{
    picture_finish(&item->values);
    picture_finish(&item->squares);
    *item = (struct item){0};
}

static int check_alike(const struct item *first, const char *path, const struct picture *picture,
                       struct error *err)
{
    struct grid size = {.width = first->push.width, .height = first->push.height};
    struct colour_space colour = colour_space_of(picture);
    if (check_same_size(first->path, &size, path, picture->width, picture->height, err))
        return err->code;
    return check_same_colour(first->path, &first->push.colour, path, &colour, err);
}

static int read_squares(struct item *item, const char *path, const struct file_settings *settings,
                        struct error *err)
{
    if (picture_read(path, settings->layer, &item->squares, err) ||
        check_alike(item, path, &item->squares, err))
        return err->code;
    item->push.kind = PARITY_SUMS;
    item->push.squares = item->squares.rgb;
    item->push.lossy |= item->squares.lossy != NULL;
    item->push.samples = settings->samples ? settings->samples : item->values.samples;
    if (item->push.samples == 0)
        return error_set(err, PARITY_EINVAL,
                         "%s holds sums; say of how many samples with --samples (or --ref-samples)",
                         item->path);
    return PARITY_OK;
}

/* The caller finishes the item even after a failure. */
static int item_read(struct item *item, const struct file_set *set, const struct file_settings *settings,
                     size_t number, struct error *err)
{
    const struct picture *picture = &item->values;
    item->path = set->list.paths[settings->warmup + number];
    if (picture_read(item->path, settings->layer, &item->values, err))
        return err->code;
    item->push = (struct push){
        .sequence = number + 1,
        .width = picture->width,
        .height = picture->height,
        .samples = settings->spp ? settings->spp : MAX(picture->samples, 1),
        .pair_index = settings->paired ? (int64_t)(settings->first_index + number) : -1,
        .colour = colour_space_of(picture),
        .lossy = picture->lossy != NULL,
        .values = picture->rgb,
    };
    return set->sums ? read_squares(item, set->list.paths[1], settings, err) : PARITY_OK;
}

static void show_progress(const struct file_settings *settings, const char *verb, size_t number, size_t count)
{
    if (!settings->quiet)
        progress_show("%s %zu of %zu", verb, number + 1, count);
}

static int check_items(struct item *items, size_t count, const struct file_set *set,
                       const struct file_settings *settings, struct error *err)
{
    struct item model = {0}; /* the first with known chromaticities, else the first */
    for (size_t i = 0; i < count; i++) {
        show_progress(settings, "checking", i, count);
        if (item_read(&items[i], set, settings, i, err) ||
            (i > 0 && check_alike(&model, items[i].path, &items[i].values, err)))
            return err->code;
        if (!model.push.colour.known)
            model = (struct item){.path = items[i].path, .push = items[i].push};
        if (i * 3 * sizeof(float) * model.push.width * model.push.height > KEPT_BYTES)
            item_finish(&items[i]);
    }
    return PARITY_OK;
}

static int send_item(parity_client *client, const char *job, const struct item *item, struct error *err)
{
    const struct push *push = &item->push;
    parity_layout layout = {push->width, push->height};
    const float *colour = push->colour.known ? push->colour.chromaticities : NULL;
    parity_batch batch = {sizeof batch, job, layout, push->samples, push->pair_index, colour, push->lossy};
    parity_sums sums = {sizeof sums,      job,    layout,     push->samples, PARITY_FLOAT32, false,
                        push->pair_index, colour, push->lossy};
    int code = push->kind == PARITY_SUMS ? parity_push_sums(client, &sums, push->values, push->squares)
                                         : parity_push_batch(client, &batch, push->values);
    return library_error(code, err) ? error_prefix(err, "%s", item->path) : PARITY_OK;
}

static int send_items(parity_client *client, const char *job, struct item *items, size_t count,
                      const struct file_set *set, const struct file_settings *settings, struct error *err)
{
    struct error nonfinite = {0};
    bool warned = false;
    for (size_t i = 0; i < count; i++) {
        show_progress(settings, "pushing", i, count);
        int code = !items[i].path && item_read(&items[i], set, settings, i, err)
                       ? err->code
                       : send_item(client, job, &items[i], err);
        if (code && code != PARITY_ENONFINITE)
            return code;
        if (code && !nonfinite.code)
            nonfinite = *err;
        if (items[i].values.lossy && !warned) {
            progress_clear();
            fprintf(stderr, "parityctl: warning: %s has lossy %s compression, which can shift the mean\n",
                    items[i].path, items[i].values.lossy);
            warned = true;
        }
        item_finish(&items[i]);
    }
    *err = nonfinite;
    return err->code;
}

int push_files(parity_client *client, const char *job, const struct file_set *set,
               const struct file_settings *settings, struct error *err)
{
    size_t count = 0;
    if (count_items(set, settings, &count, err))
        return err->code;
    struct item *items = calloc(count, sizeof *items);
    if (!items)
        return error_no_memory(err);
    int code = check_items(items, count, set, settings, err)
                   ? err->code
                   : send_items(client, job, items, count, set, settings, err);
    for (size_t i = 0; i < count; i++)
        item_finish(&items[i]);
    free(items);
    if (!settings->quiet)
        progress_clear();
    return code;
}

static int accumulate_item(struct accumulator **accumulator, struct item *item, const char *source,
                           struct error *err)
{
    struct push *push = &item->push;
    struct push_outcome outcome;
    push->source = source;
    push->time = NAN; /* how fast files are read says nothing of the renderer */
    if (!*accumulator && accumulator_create(push->width, push->height, push->kind, accumulator, err))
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
    size_t count = 0;
    char source[RANDOM_NAME_BYTES];
    struct item first = {0};
    *accumulator = NULL;
    bool failed = count_items(set, settings, &count, err) || random_name(source, err);
    for (size_t i = 0; !failed && i < count; i++) {
        struct item item = {0};
        show_progress(settings, "reading", i, count);
        failed = item_read(&item, set, settings, i, err) ||
                 (i > 0 && check_alike(&first, item.path, &item.values, err)) ||
                 accumulate_item(accumulator, &item, source, err);
        if (i == 0)
            first = (struct item){.path = item.path, .push = item.push};
        item_finish(&item);
    }
    if (!settings->quiet)
        progress_clear();
    if (!failed)
        return PARITY_OK;
    accumulator_destroy(*accumulator);
    *accumulator = NULL;
    return err->code;
}
