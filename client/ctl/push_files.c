#include "client/ctl/push_files.h"

#include "base/names.h"
#include "client/ctl/ctl.h"
#include "client/ctl/file_batches.h"
#include "report/notes.h"
#include "report/terminal.h"

static int check_items(struct reading *reading, struct error *err)
{
    int code = PARITY_OK;
    for (size_t i = 0; !code && i < reading->count; i++) {
        struct item item;
        code = item_read(&item, reading, i, "checking", err);
        item_finish(&item);
    }
    reading->is_noted = true;
    return code;
}

static int send_layers(parity_client *client, const char *job, const struct item *item,
                       const struct layers *layers, struct error *err)
{
    const struct push *push = &item->push;
    parity_layer list[PARITY_CHANNELS_MAX];
    const char *names[PARITY_CHANNELS_MAX];
    for (uint32_t c = 0; c < layers->name_count; c++)
        names[c] = layers->channel_names[c];
    for (uint32_t i = 0, before = 0; i < layers->count; before += layers->items[i++].channels) {
        size_t first = (size_t)push->width * push->height * before;
        list[i] = (parity_layer){.size = sizeof *list,
                                 .name = layers->items[i].name,
                                 .channels = layers->items[i].channels,
                                 .in_planes = true,
                                 .channel_names = layers->name_count ? names + before : NULL,
                                 .pixels = item->values.values + first,
                                 .squares = item->squares.values ? item->squares.values + first : NULL};
    }
    parity_layout layout = {push->width, push->height};
    const float *colour = push->colour.known ? push->colour.chromaticities : NULL;
    parity_batch batch = {sizeof batch,
                          job,
                          layout,
                          push->samples,
                          push->pair_index,
                          colour,
                          push->lossy,
                          push->half,
                          .coarse = push->coarse,
                          .colour_id = push->colour.id,
                          .counted = push->counted};
    parity_sums sums = {sizeof sums,      job,    layout,      push->samples, PARITY_FLOAT32, false,
                        push->pair_index, colour, push->lossy, push->half,    push->colour.id};
    return library_error(push->kind == PARITY_SUMS
                             ? parity_push_layer_sums(client, &sums, list, layers->count)
                             : parity_push_layers(client, &batch, list, layers->count),
                         err);
}

/* Older versions read any one layer as a plain picture, and a scalar as three equal channels. Their jobs and
 * their daemons still take only that. `err` has the refusal, which stands if this is no such case. */
static int send_as_three_channels(parity_client *client, const char *job, struct item *item, json_t *notes,
                                  struct error *err)
{
    const struct layers *own = item->values.layers;
    struct layers held;
    struct error again;
    /* A job that is still missing was refused by an old daemon. */
    bool plain =
        job_layers(client, job, &held, &again) ? err->code == PARITY_EVERSION : layers_are_plain(&held);
    if (picture_make_grey(&item->values, err) ||
        (item->squares.values && picture_make_grey(&item->squares, err)) || !layers_are_one_plane(own))
        return err->code;
    int code = send_layers(client, job, item, plain ? &plain_layers : own, &again);
    if (code && code != PARITY_EMISMATCH)
        *err = again;
    if (!code && plain)
        notes_add(notes, "plain_job", item->path,
                  "job %s is a plain picture, which is taken to be the layer '%s'", job, own->items->name);
    return code ? err->code : PARITY_OK;
}

static int send_item(parity_client *client, const char *job, struct item *item, json_t *notes,
                     struct error *err)
{
    const struct layers *own = item->values.layers;
    int code = send_layers(client, job, item, layers_or_plain(own), err);
    if ((code == PARITY_EMISMATCH || code == PARITY_EVERSION) && own && own->count == 1)
        code = send_as_three_channels(client, job, item, notes, err);
    return code ? error_prefix(err, "%s", item->path) : PARITY_OK;
}

static int send_items(parity_client *client, const char *job, struct reading *reading, struct error *err)
{
    struct error nonfinite = {0};
    bool warned = false;
    for (size_t i = 0; i < reading->count; i++) {
        struct item item;
        int code = item_read(&item, reading, i, "pushing", err)
                       ? err->code
                       : send_item(client, job, &item, reading->settings.notes, err);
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
    if (!code && reading.count > 1)
        code = check_items(&reading, err);
    if (!code)
        code = send_items(client, job, &reading, err);
    reading_finish(&reading, code && code != PARITY_ENONFINITE);
    return code;
}

static int accumulate_item(struct accumulator **accumulator, struct item *item, const char *source,
                           struct thread_pool *pool, struct error *err)
{
    int code = item_accumulate(item, source, pool, accumulator, err);
    if (code != PARITY_ENONFINITE)
        return code;
    progress_clear();
    fprintf(stderr, "parityctl: %s\n", err->message);
    return err->code = PARITY_OK;
}

int accumulate_files(const struct file_set *set, const struct file_settings *settings,
                     struct accumulator **accumulator, struct error *err)
{
    struct reading reading;
    char source[RANDOM_NAME_BYTES];
    *accumulator = NULL;
    bool failed = reading_init(&reading, set, settings, err) || random_name(source, err);
    struct thread_pool *pool = thread_pool_create(available_cpus());
    for (size_t i = 0; !failed && i < reading.count; i++) {
        struct item item;
        failed = item_read(&item, &reading, i, "reading", err) ||
                 accumulate_item(accumulator, &item, source, pool, err);
        item_finish(&item);
    }
    thread_pool_destroy(pool);
    reading_finish(&reading, failed);
    if (!failed)
        return PARITY_OK;
    accumulator_destroy(*accumulator);
    *accumulator = NULL;
    return err->code;
}
