#include "client/ctl/check/sides.h"

#include <stdlib.h>
#include <string.h>

#include "client/ctl/ctl.h"

struct side side_create(struct case_run *run, parity_client *client, const char *role)
{
    return (struct side){run, client, arena_format(&run->arena, "%s-%zu", role, run->number + 1)};
}

bool side_start(struct side *side, const char *key, const char *line, const char *folder, uint32_t seed)
{
    struct case_run *run = side->run;
    side->launch = launch_create(run, key, line, folder);
    side->launch->known.values[PLACE_JOB] = side->job;
    side->launch->known.values[PLACE_SOCKET] = run->socket;
    side->launch->known.values[PLACE_SEED] = arena_format(&run->arena, "%u", seed);
    struct error err;
    if (make_parent_folders(arena_format(&run->arena, "%s/", folder), &err))
        return case_error(run, &err);
    return launch_start(run, side->launch);
}

bool side_is_running(const struct side *side)
{
    return side->launch && side->launch->process.group;
}

/* Returns PARITY_ENOJOB if nothing has been streamed. */
static int count_batches(struct side *side, struct error *err)
{
    parity_status status = {.size = sizeof status};
    int code = library_error(parity_get_status(side->client, side->job, &status), err);
    side->batches = code ? 0 : status.batches;
    return code;
}

bool side_poll(struct side *side, uint64_t max_batches)
{
    if (!side_is_running(side))
        return true;
    bool ended = process_poll(&side->launch->process, POLL_MILLISECONDS);
    struct error err;
    if (count_batches(side, &err) && err.code != PARITY_ENOJOB)
        return case_error(side->run, &err);
    return ended || (max_batches && side->batches >= max_batches) ? side_finish(side) : true;
}

bool side_finish(struct side *side)
{
    return !side->launch || launch_finish(side->run, side->launch);
}

/* A command that was stopped may have been writing it. Returns whether any are left. */
static bool drop_newest(struct file_set *set)
{
    struct path_list *list = &set->list;
    if (set->sums || list->count < 2)
        return false;
    size_t newest = 0;
    for (size_t i = 1; i < list->count; i++)
        if (changed_at(list->paths[i]) >= changed_at(list->paths[newest]))
            newest = i;
    free(list->paths[newest]);
    memmove(list->paths + newest, list->paths + newest + 1, (--list->count - newest) * sizeof *list->paths);
    return true;
}

static bool push_folder(struct side *side, struct file_set *set, const struct file_settings *files)
{
    for (size_t i = 0; i < set->list.count; i++)
        if (!launch_wrote(side->run, side->launch, set->list.paths[i]))
            return false;
    struct error err;
    int code = push_files(side->client, side->job, set, files, &err);
    if (code == PARITY_EFORMAT && case_was_cut_short(side->run) && drop_newest(set))
        code = push_files(side->client, side->job, set, files, &err);
    /* The job has counted a NaN, and the verdict will name it. */
    if (!code || code == PARITY_ENONFINITE)
        return true;
    return case_conclude(side->run,
                         code == PARITY_EFORMAT || code == PARITY_EMISMATCH ? CASE_FAIL : CASE_ERROR, "%s",
                         err.message);
}

bool side_collect(struct side *side, const struct file_settings *files)
{
    struct error err;
    if (!side->launch || !count_batches(side, &err))
        return true;
    if (err.code != PARITY_ENOJOB)
        return case_error(side->run, &err);

    char *folder = arena_format(&side->run->arena, "%s", side->launch->known.values[PLACE_OUTPUT]);
    struct file_set set;
    bool pushed =
        file_set_find(&set, &folder, 1, &err)
            ? case_conclude(side->run, CASE_FAIL, "the %s pushed nothing to {job}, and left no batches: %s",
                            side->launch->key, err.message)
            : push_folder(side, &set, files);
    file_set_finish(&set);
    return pushed;
}
