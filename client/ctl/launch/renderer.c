#include "client/ctl/launch/renderer.h"

#include <errno.h>
#include <inttypes.h>
#include <xxhash.h>

#include "client/ctl/launch/seeds.h"
#include "report/notes.h"
#include "stats/sameness.h"

#define SOURCE_PREFIX "run-"
/* With noise in fewer, as in a furnace that loses a path now and then, a batch may repeat by chance. */
#define PIXELS_THAT_NEVER_REPEAT 128

static struct accumulator **own_side(const struct renderer *renderer)
{
    return renderer->is_reference ? &renderer->sides->ref : &renderer->sides->test;
}

static const struct accumulator *opposite_side(const struct renderer *renderer)
{
    return renderer->is_reference ? renderer->sides->test : renderer->sides->ref;
}

/* Moves past the batches of each source whose name begins like this renderer's, for `length` characters. */
static void skip_used_seeds(struct renderer *renderer, const struct accumulator *side, size_t length)
{
    for (size_t i = 0; side && i < side->ledger.source_count; i++) {
        const struct source *source = &side->ledger.sources[i];
        if (strncmp(source->name, renderer->source, length) == 0)
            renderer->next = MAX(renderer->next, (uint32_t)source->sequence);
    }
}

static bool holds_another_command(const struct accumulator *side, const char *identity)
{
    for (size_t i = 0; side && i < side->ledger.source_count; i++) {
        const char *name = side->ledger.sources[i].name;
        if (strncmp(name, SOURCE_PREFIX, strlen(SOURCE_PREFIX)) == 0 &&
            strcmp(strrchr(name, '-'), identity) != 0)
            return true;
    }
    return false;
}

int renderer_prepare(struct renderer *renderer, uint32_t series, char *path, struct error *err)
{
    const struct side_settings *settings = renderer->settings;
    const struct reference_settings *ref = &settings->ref;
    const char *line = renderer->model.line;
    bool paired = renderer->sides->question.paired;
    renderer->renders_once = renderer->is_reference ? reference_is_one_picture(ref) : settings->files.exact;
    renderer->series = series;
    renderer->lane = renderer->is_reference && !paired;
    renderer->path = path;
    renderer->set.list = (struct path_list){&renderer->path, 1};
    snprintf(renderer->source, sizeof renderer->source, SOURCE_PREFIX "%u-%u-%016" PRIx64, series,
             renderer->lane,
             (uint64_t)XXH3_64bits_withSeed(line, strlen(line), 2 * settings->files.spp + paired));
    const char *identity = strrchr(renderer->source, '-');
    if (holds_another_command(*own_side(renderer), identity))
        return error_set(err, PARITY_EMISMATCH,
                         "it was rendered by another command, or with another --spp or --paired");
    skip_used_seeds(renderer, *own_side(renderer), strlen(SOURCE_PREFIX));
    if (!paired)
        skip_used_seeds(renderer, opposite_side(renderer), (size_t)(identity + 1 - renderer->source));
    return PARITY_OK;
}

void renderer_finish(struct renderer *renderer)
{
    /* One command's batches are alike, so the remark on a missing sample count would be idle. */
    renderer->reading.uncounted = NULL;
    if (renderer->reading.set)
        reading_finish(&renderer->reading, false);
}

struct batch *renderer_next_batch(struct renderer *renderer)
{
    uint32_t number = renderer->next++;
    return batch_create(&renderer->model, number, seed_of_batch(renderer->series, renderer->lane, number),
                        renderer->path, basename(renderer->path));
}

static struct file_settings files_of(struct renderer *renderer)
{
    struct sides *sides = renderer->sides;
    const struct accumulator *other = opposite_side(renderer);
    if (other)
        sides_follow_lone_layer(sides, other->layers, renderer->path);
    struct file_settings files =
        (renderer->is_reference ? sides_reference_files : sides_test_files)(sides, renderer->settings);
    files.warmup = 0; /* each run of the command sees to its own */
    return files;
}

static int refuse_seed_blind(const struct renderer *renderer, const struct batch *batch, struct error *err)
{
    const struct launch *model = &renderer->model;
    struct arena scratch = {0};
    bool has_seed = strstr(launch_as_typed(&batch->launch, &scratch), batch->launch.known.values[PLACE_SEED]);
    arena_finish(&scratch);
    return error_set(
        err, PARITY_EEXIST,
        "the %s ignores its seed: it gave the same picture as with an earlier one, so its noise cannot be "
        "measured; %s. If the picture is meant to have no noise, say so with %s%s",
        model->key,
        has_seed ? "see that {seed} reaches its sampler" : "it holds no {seed}, spelt so and without a $",
        renderer->settings->files.in_suite ? "the key " : "--",
        renderer->is_reference ? "ref-exact" : "exact");
}

static int add_batch(struct renderer *renderer, const struct batch *batch, struct error *err)
{
    struct accumulator **side = own_side(renderer);
    uint64_t repeated = *side ? (*side)->incidents.repeated : 0;
    struct item item;
    renderer->reading.settings.first_index = batch->number;
    int code = item_read(&item, &renderer->reading, 0, NULL, err);
    item.push.seconds = batch->launch.process.report.cpu_seconds;
    item.push.sequence = batch->number + 1;
    if (!code)
        code = item_accumulate(&item, renderer->source, NULL, side, err);
    item_finish(&item);
    if (code == PARITY_ENONFINITE) { /* the side has counted it, and the verdict will say so */
        notes_add(renderer->settings->files.notes, "nonfinite_batch", renderer->path,
                  "batch %u, with seed %u, has NaN or Inf", batch->number, batch->seed);
        return PARITY_OK;
    }
    if (code)
        return code;
    bool is_blind = renderer->is_noisy && (*side)->incidents.repeated > repeated;
    if ((*side)->weights.count == 2) {
        size_t noisy = count_noisy_pixels(*side, PIXELS_THAT_NEVER_REPEAT);
        renderer->is_noisy = noisy == PIXELS_THAT_NEVER_REPEAT;
        is_blind = noisy == 0 && !picture_is_flat(*side);
    }
    return is_blind ? refuse_seed_blind(renderer, batch, err) : PARITY_OK;
}

static int add_first(struct renderer *renderer, const struct batch *batch, struct error *err)
{
    struct file_settings files = files_of(renderer);
    struct model *model = &renderer->sides->model;
    if (renderer->renders_once)
        return path_read(renderer->path, &files, own_side(renderer), err);
    if (reading_init(&renderer->reading, &renderer->set, &files, err) || add_batch(renderer, batch, err))
        return err->code;
    if (strcmp(model->path, renderer->path) == 0) /* which will stand for later pictures too */
        snprintf(model->path, sizeof model->path, "the first %s", basename(renderer->path));
    return PARITY_OK;
}

int renderer_gather(struct renderer *renderer, const struct batch *batch, struct error *err)
{
    if (rename(batch->picture, renderer->path) != 0)
        return error_set(err, PARITY_EIO, "cannot move %s: %s", batch->picture, strerror(errno));
    renderer->slowest = MAX(renderer->slowest, batch->seconds);
    return (renderer->gathered++ ? add_batch : add_first)(renderer, batch, err);
}
