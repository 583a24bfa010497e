#include "client/ctl/launch/batch.h"

#include <glob.h>

#include "base/clock.h"
#include "base/figures.h"
#include "base/util.h"
#include "image/picture.h"

struct batch *batch_create(const struct launch *model, uint32_t number, uint32_t seed, const char *folder,
                           const char *file_name)
{
    struct arena first = {0};
    struct batch *batch = arena_allocate(&first, sizeof *batch);
    *batch = (struct batch){first, *model, number, seed};
    struct arena *arena = &batch->arena;
    const char **values = batch->launch.known.values;
    batch->folder = arena_format(arena, "%s-%u", folder, number);
    values[PLACE_SEED] = arena_format(arena, "%u", seed);
    values[PLACE_BATCH] = arena_format(arena, "%u", number);
    values[PLACE_OUTPUT] = arena_format(arena, "%s/%s", batch->folder, file_name);
    return batch;
}

void batch_destroy(struct batch *batch)
{
    if (!batch)
        return;
    struct arena arena = batch->arena;
    process_stop(&batch->launch.process);
    remove_tree(batch->folder);
    arena_finish(&arena);
}

void batch_start(struct batch *batch)
{
    batch->started = clock_monotonic();
    launch_start(&batch->launch, &batch->arena, &batch->err);
}

static void refuse_folder(struct batch *batch)
{
    const struct launch *launch = &batch->launch;
    glob_t found = {0};
    if (glob(arena_format(&batch->arena, "%s/*", batch->folder), GLOB_NOESCAPE, NULL, &found) == 0)
        error_format(&batch->err, PARITY_EFORMAT,
                     "the %s wrote no {output}, but %s%s beside it; it must write one linear picture",
                     launch->key, basename(found.gl_pathv[0]), found.gl_pathc > 1 ? " and more" : "");
    else
        error_format(&batch->err, PARITY_EFORMAT, "the %s wrote nothing%s", launch->key,
                     strcasestr(launch->line, "{output}")
                         ? " at {output}"
                         : "; put {output} where it takes the name of its picture");
    globfree(&found);
}

/* Some renderers add a frame's number to the name that they are given. */
static void find_picture(struct batch *batch)
{
    const char *output = batch->launch.known.values[PLACE_OUTPUT];
    struct path_list pictures = {0};
    struct error none;
    if (!is_missing(output))
        batch->picture = output;
    else if (!path_list_add_pictures(&pictures, batch->folder, &none) && pictures.count == 1)
        batch->picture = arena_format(&batch->arena, "%s", pictures.paths[0]);
    else
        refuse_folder(batch);
    path_list_finish(&pictures);
}

bool batch_poll(struct batch *batch)
{
    if (!launch_is_running(&batch->launch))
        return false;
    batch->seconds = clock_monotonic() - batch->started;
    if (!process_poll(&batch->launch.process, 0))
        return true;
    if (!launch_finish(&batch->launch, &batch->err))
        find_picture(batch);
    return false;
}

void batch_give_up(struct batch *batch, const char *advice)
{
    process_stop(&batch->launch.process);
    error_format(&batch->err, PARITY_ETIMEOUT,
                 "the %s seems to hang: it had not ended after %s; if it needs longer, %s", batch->launch.key,
                 duration(batch->seconds).text, advice);
}
