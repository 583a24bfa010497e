#include "client/ctl/launch/feed.h"

#include <stdlib.h>
#include <string.h>

#include "client/ctl/operand.h"

int feed_attach(struct feed *feed, struct launch *launch, uint32_t seed, struct arena *arena,
                struct error *err)
{
    const char **values = launch->known.values;
    feed->launch = launch;
    values[PLACE_JOB] = feed->job;
    values[PLACE_SOCKET] = feed->socket;
    values[PLACE_SEED] = arena_format(arena, "%u", seed);
    return make_parent_folders(arena_format(arena, "%s/", values[PLACE_OUTPUT]), err);
}

int feed_count(struct feed *feed, struct error *err)
{
    parity_status status = {.size = sizeof status};
    int code = library_error(parity_get_status(feed->client, feed->job, &status), err);
    feed->batches = code ? 0 : status.batches;
    return code;
}

/* A command that was stopped may have been writing it. Returns whether any are left. */
static bool drop_newest(struct file_set *set)
{
    struct path_list *list = &set->list;
    if (set->kind != SET_BATCHES || list->count < 2)
        return false;
    size_t newest = 0;
    for (size_t i = 1; i < list->count; i++)
        if (changed_at(list->paths[i]) >= changed_at(list->paths[newest]))
            newest = i;
    free(list->paths[newest]);
    memmove(list->paths + newest, list->paths + newest + 1, (--list->count - newest) * sizeof *list->paths);
    return true;
}

static int store_picture(const struct feed *feed, const struct file_settings *files, struct error *err)
{
    struct accumulator *picture = NULL;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/", feed->launch->known.values[PLACE_OUTPUT]);
    bool failed =
        path_read(folder, files, &picture, err) || job_store(feed->client, feed->job, picture, 0, err);
    accumulator_destroy(picture);
    return failed ? err->code : PARITY_OK;
}

static int push_folder(const struct feed *feed, struct file_set *set, const struct file_settings *files,
                       bool cut_short, struct error *err)
{
    for (size_t i = 0; i < set->list.count; i++)
        if (launch_check_fresh(feed->launch, set->list.paths[i], err))
            return err->code;
    if (files->exact || files->is_reference)
        return store_picture(feed, files, err);
    int code = push_files(feed->client, feed->job, set, files, err);
    if (code == PARITY_EFORMAT && cut_short && drop_newest(set))
        code = push_files(feed->client, feed->job, set, files, err);
    /* The job has counted a NaN, and the verdict will name it. */
    return code == PARITY_ENONFINITE ? PARITY_OK : code;
}

int feed_collect(struct feed *feed, const struct file_settings *files, bool cut_short, struct error *err)
{
    int code = feed->launch ? feed_count(feed, err) : PARITY_OK;
    if (code != PARITY_ENOJOB)
        return code;
    struct file_set set;
    struct error none;
    code = file_set_find(&set, (char *const *)&feed->launch->known.values[PLACE_OUTPUT], 1, &none)
               ? error_set(err, PARITY_ENOJOB, "the %s pushed nothing to {job}, and left no batches: %s",
                           feed->launch->key, none.message)
               : push_folder(feed, &set, files, cut_short, err);
    file_set_finish(&set);
    return code;
}
