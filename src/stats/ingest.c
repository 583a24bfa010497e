#include "stats/ingest.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/names.h"
#include "stats/pass.h"

static int refuse_nonfinite(struct accumulator *accumulator, const struct pass *pass, struct error *err)
{
    struct nonfinite where = pass_find_nonfinite(pass);
    char found[sizeof accumulator->first_nonfinite] = {0};
    bool named = accumulator->layers->count > 1;
    snprintf(found, sizeof found, "%zu pixel%s NaN or Inf%s%s, the first at (%u, %u)", where.count,
             where.count == 1 ? " is" : "s are", named ? " in layer " : "",
             named ? accumulator->layers->items[where.layer].name : "", where.x, where.y);
    if (accumulator->incidents.nonfinite++ == 0)
        memcpy(accumulator->first_nonfinite, found, sizeof found);
    return error_set(err, PARITY_ENONFINITE, "%s; this batch is left out, and every verdict is now a fail",
                     found);
}

/* place gets where each of the job's layers is in the push. */
static int check_fits(const struct accumulator *accumulator, const struct push *push, uint8_t *place,
                      struct error *err)
{
    if (check_takes_samples("the job", accumulator, err) ||
        check_same_size("the job", &accumulator->grid, "this push", push->width, push->height, err) ||
        check_same_kind("the job", accumulator->kind, "this push", push->kind, err) ||
        check_same_colour("the job", &accumulator->colour, "this push", &push->colour, err))
        return err->code;
    const struct layers *layers = layers_or_plain(push->layers);
    if (layers_are_plain(accumulator->layers) && layers_are_one_plane(layers) &&
        !layer_is_picture(layers->items->name))
        return error_set(err, PARITY_EMISMATCH,
                         "the layers differ: the job is a plain picture, but this push is of %s",
                         layers->items->name);
    return layers_match("the job", accumulator->layers, "this push", layers, place, err);
}

static size_t archive_capacity_for(const struct ledger *ledger, const struct push *push)
{
    return ledger->archive.wanted || push->verify_resend ? ledger_archive_needs(ledger, FOLD_TOGETHER) : 0;
}

/* Every check that needs no pixels, and every allocation. */
static int check_and_reserve(struct accumulator *accumulator, const struct push *push, uint8_t *place,
                             struct error *err)
{
    struct ledger *ledger = &accumulator->ledger;
    if (accumulator->sealed)
        return error_set(err, PARITY_ESEALED,
                         "it is sealed against further pushes; 'parityctl seal --undo' opens it");
    if (check_fits(accumulator, push, place, err) || check_seconds(push->seconds, err))
        return err->code;
    if (push->samples == 0 || push->samples > LIMIT_SPP ||
        accumulator->weights.total + push->samples > LIMIT_SAMPLES)
        return error_set(err, PARITY_ELIMIT,
                         "a push has 1 to 2^40 samples per pixel, and a job at most 2^53");
    if (push->pair_index >= LIMIT_PAIR_INDEX)
        return error_set(err, PARITY_ELIMIT, "a pair index must be below %u", LIMIT_PAIR_INDEX);
    if (push->pair_index >= 0) {
        uint32_t index = (uint32_t)push->pair_index;
        if (pairs_have(accumulator->pairs, index))
            return error_set(err, PARITY_EEXIST, "it already has a batch with pair index %u", index);
        if (pairs_reserve(&accumulator->pairs, pair_group_of(index), accumulator_blocks(accumulator), err))
            return err->code;
    }
    if (ledger_reserve_archive(ledger, archive_capacity_for(ledger, push), err))
        return err->code;
    return ledger_find_source(ledger, push->source)
               ? PARITY_OK
               : ledger_reserve_sources(ledger, ledger->source_count + 1, err);
}

/* A job keeps no push's own weight, only what the source's add up to and the least of all. */
static int check_same_labels(const struct accumulator *accumulator, const struct push *push,
                             struct error *err)
{
    struct source source = ledger_source(&accumulator->ledger, push->source);
    uint64_t least = accumulator->weights.least, others = (source.pushes - MIN(source.pushes, 1)) * least;
    bool weighs_alike = push->samples >= least && push->samples + others <= source.samples;
    bool paired_alike = push->pair_index < 0 || accumulator->pairs;
    if (weighs_alike && paired_alike)
        return PARITY_OK;
    return error_set(err, PARITY_EEXIST, "source '%s' has already sent these pixels %s; drop the job first",
                     push->source, weighs_alike ? "without a pair index" : "with another sample count");
}

/* A source name that is used again for new renders would otherwise drop them, and leave the old ones to pass.
 */
static int check_resend(struct pass *pass, const struct push *push, struct error *err)
{
    const struct accumulator *accumulator = pass->accumulator;
    const struct ledger *ledger = &accumulator->ledger;
    uint8_t place[PARITY_CHANNELS_MAX];
    if (!push->verify_resend)
        return PARITY_OK;
    if (check_fits(accumulator, push, place, err))
        return err->code;
    if (pass_scan(pass, push, place)) {
        uint64_t fingerprint = pass_fingerprint(pass);
        if (ledger_has_fingerprint(ledger, fingerprint) ||
            ledger_has_archived(ledger, fingerprint, push->sequence - 1))
            return check_same_labels(accumulator, push, err);
    } else if (accumulator->incidents.nonfinite > 0) {
        return error_set(err, PARITY_ENONFINITE,
                         "this batch has NaN or Inf, and is left out as it was before");
    }
    bool remembers_all =
        ledger->fingerprint_count + ledger->archive.count + accumulator->incidents.repeated >=
        accumulator->weights.count;
    return error_set(err, PARITY_EEXIST,
                     "source '%s' has already sent %s as its push %" PRIu64
                     "; for new renders, drop the job or use another source name",
                     push->source,
                     remembers_all ? "other pixels"
                                   : "other pixels, or ones that the job no longer remembers,",
                     push->sequence);
}

static void look_for_running_averages(const struct pass *pass, const struct push *push,
                                      const struct source *source)
{
    struct accumulator *accumulator = pass->accumulator;
    bool follows = trail_follows(&accumulator->trail, source, accumulator->ledger.source_count),
         listens = anchors_listen(&accumulator->anchors);
    if (!follows && !listens)
        return;
    double probes[TRAIL_PROBES];
    size_t count = pass_take_probes(pass, probes);
    if (follows)
        trail_add(&accumulator->trail, probes, count, push->samples);
    if (listens)
        anchors_add(&accumulator->anchors, probes, count);
}

static void add_effort(struct accumulator *accumulator, const struct push *push)
{
    struct effort effort = {.counted = push->counted || push->samples > 1 || push->kind == PARITY_SUMS,
                            .timed = push->seconds > 0,
                            .seconds = push->seconds};
    effort_merge(&accumulator->effort, &accumulator->weights, &effort, &(struct weights){1, push->samples});
}

/* Checks the push and does its bookkeeping. Its pixels are folded later, which cannot fail. */
static int admit(struct pass *pass, const struct push *push, struct error *err)
{
    struct accumulator *accumulator = pass->accumulator;
    uint8_t place[PARITY_CHANNELS_MAX];
    if (check_and_reserve(accumulator, push, place, err))
        return err->code;
    struct source *source = ledger_find_source(&accumulator->ledger, push->source);
    if (!source)
        source = ledger_add_source(&accumulator->ledger, push->source);
    source->sequence = push->sequence;
    accumulator->ledger.archive.wanted |= push->verify_resend;

    if (!pass_scan(pass, push, place))
        return refuse_nonfinite(accumulator, pass, err);

    source->pushes++;
    source->samples += push->samples;
    colour_adopt(&accumulator->colour, &push->colour);
    if (push->pair_index >= 0)
        pass_add_to_group(pass, pairs_add(accumulator->pairs, (uint32_t)push->pair_index, push->samples));

    if (ledger_add_fingerprint(&accumulator->ledger, pass_fingerprint(pass)))
        look_for_running_averages(pass, push, source);
    else
        accumulator->incidents.repeated++;
    accumulator->incidents.lossy += push->lossy;
    accumulator->incidents.coarse += push->coarse;
    accumulator->half |= push->half;
    add_effort(accumulator, push);
    pass_admit(pass);
    return PARITY_OK;
}

void accumulator_push(struct accumulator *accumulator, const struct push *pushes, size_t count,
                      struct thread_pool *pool, struct push_outcome *outcomes)
{
    struct pass pass;
    pass_init(&pass, accumulator, pool);
    for (size_t i = 0; i < count; i++) {
        struct push_outcome *outcome = &outcomes[i];
        const struct source *source = ledger_find_source(&accumulator->ledger, pushes[i].source);
        outcome->duplicate = source && pushes[i].sequence <= source->sequence;
        outcome->err.code = (outcome->duplicate ? check_resend : admit)(&pass, &pushes[i], &outcome->err);
        outcome->batches = accumulator->weights.count;
        outcome->samples = accumulator->weights.total;
        outcome->source = ledger_source(&accumulator->ledger, pushes[i].source);
    }
    pass_fold(&pass);
}

size_t push_growth(const struct accumulator *accumulator, const struct push *push)
{
    size_t bytes = 0;
    const struct pairs *pairs = accumulator ? accumulator->pairs : NULL;
    if (push->pair_index >= 0 && push->pair_index < LIMIT_PAIR_INDEX &&
        !(pairs && pairs->groups[pair_group_of((uint32_t)push->pair_index)].sums))
        bytes += sizeof *pairs + 3 * sizeof(double) * layers_planes(layers_or_plain(push->layers)) *
                                     divide_up(push->width, BLOCK_SIDE) * divide_up(push->height, BLOCK_SIDE);
    if (!accumulator)
        return bytes;
    const struct ledger *ledger = &accumulator->ledger;
    if (!ledger_find_source(ledger, push->source) && ledger->source_count == ledger->source_capacity)
        bytes += (ledger->source_capacity + 1) * sizeof(struct source);
    size_t archived = archive_capacity_for(ledger, push);
    return bytes + (archived - MIN(archived, ledger->archive.capacity)) * sizeof(uint64_t);
}
