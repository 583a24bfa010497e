#include <math.h>

#include "stats/accumulator.h"

static int check_disjoint(const struct accumulator *into, const struct accumulator *other, struct error *err)
{
    for (size_t i = 0; i < other->ledger.source_count; i++)
        if (ledger_find_source(&into->ledger, other->ledger.sources[i].name))
            return error_set(err, PARITY_EEXIST, "source '%s' would be counted twice",
                             other->ledger.sources[i].name);
    for (uint32_t index = 0; into->pairs && other->pairs && index < LIMIT_PAIR_INDEX; index++)
        if (pairs_have(into->pairs, index) && pairs_have(other->pairs, index))
            return error_set(err, PARITY_EEXIST,
                             "pair index %u would be counted twice; give each shard its own range", index);
    return PARITY_OK;
}

static int check_and_reserve(struct accumulator *into, const struct accumulator *other, uint8_t *place,
                             struct error *err)
{
    if (check_takes_samples("the first", into, err) || check_takes_samples("this one", other, err) ||
        check_same_size("the rest", &into->grid, "this one", other->grid.width, other->grid.height, err) ||
        check_same_kind("the rest", into->kind, "this one", other->kind, err) ||
        check_same_colour("the rest", &into->colour, "this one", &other->colour, err) ||
        layers_match("the rest", into->layers, "this one", other->layers, place, err) ||
        check_disjoint(into, other, err) ||
        ledger_reserve_sources(&into->ledger, into->ledger.source_count + other->ledger.source_count, err))
        return err->code;
    if (into->weights.total + other->weights.total > LIMIT_SAMPLES)
        return error_set(err, PARITY_ELIMIT, "a job holds at most 2^53 samples per pixel");
    for (unsigned group = 0; other->pairs && group < PAIR_GROUPS; group++)
        if (other->pairs->groups[group].batches &&
            pairs_reserve(&into->pairs, group, accumulator_blocks(into), err))
            return err->code;
    return PARITY_OK;
}

static void merge_pair_counts(struct pairs *into, const struct pairs *other)
{
    for (size_t i = 0; i < sizeof into->seen; i++)
        into->seen[i] |= other->seen[i];
    for (unsigned group = 0; group < PAIR_GROUPS; group++) {
        into->groups[group].batches += other->groups[group].batches;
        into->groups[group].weight += other->groups[group].weight;
    }
}

static void merge_pair_sums(struct pairs *into, const struct plane *plane, const struct plane *other)
{
    for (unsigned group = 0; group < PAIR_GROUPS; group++) {
        const struct pair_group *added = &other->job->pairs->groups[group];
        if (added->batches)
            pair_group_add(&into->groups[group], first_paired_block(plane), 1,
                           added->sums + 3 * first_paired_block(other), plane->job->grid.blocks);
    }
}

static void merge_records(struct accumulator *into, const struct accumulator *other)
{
    for (size_t i = 0; i < other->ledger.source_count; i++)
        *ledger_add_source(&into->ledger, other->ledger.sources[i].name) = other->ledger.sources[i];

    /* Counted before any is added, since adding forgets the oldest. */
    for (size_t i = 0; i < other->ledger.fingerprint_count; i++)
        into->incidents.repeated += ledger_has_fingerprint(&into->ledger, other->ledger.fingerprints[i]);
    for (size_t i = 0; i < other->ledger.fingerprint_count; i++)
        ledger_add_fingerprint(&into->ledger, other->ledger.fingerprints[i]);

    if (!into->incidents.nonfinite)
        memcpy(into->first_nonfinite, other->first_nonfinite, sizeof into->first_nonfinite);
    into->incidents.nonfinite += other->incidents.nonfinite;
    into->incidents.torn += other->incidents.torn;
    into->incidents.repeated += other->incidents.repeated;
    into->incidents.lossy += other->incidents.lossy;
    into->incidents.coarse += other->incidents.coarse;
    into->incidents.cancelled += other->incidents.cancelled;
    into->ledger.archive.wanted |= other->ledger.archive.wanted;
    into->trail.longest = merged_longest(into, other);
    into->half |= other->half;
    colour_adopt(&into->colour, &other->colour);
}

int accumulator_merge(struct accumulator *into, const struct accumulator *other, struct error *err)
{
    uint8_t place[PARITY_CHANNELS_MAX];
    if (check_and_reserve(into, other, place, err))
        return err->code;
    merge_records(into, other);
    if (other->weights.count == 0)
        return PARITY_OK;

    struct dof_step pooled = {pixel_dof(into->kind, &into->weights), pixel_dof(other->kind, &other->weights)},
                    between = {pooled.held + pooled.added, into->weights.count > 0};
    bool paired = into->pairs && other->pairs;
    for (struct plane *plane = into->planes; plane < into->planes + into->plane_count; plane++) {
        const struct plane *added =
            accumulator_layer(other, place[plane->layer]) + plane->first / PLANE_CHANNELS;
        plane_merge(plane, added, pooled, between);
        if (paired)
            merge_pair_sums(into->pairs, plane, added);
    }
    if (paired)
        merge_pair_counts(into->pairs, other->pairs);
    for (size_t fold = 0; fold < FOLDS; fold++)
        into->fold_samples[merged_fold(into, other, fold)] += other->fold_samples[fold];
    into->scatter_steps += other->scatter_steps + step_scatters(pooled) + step_scatters(between);
    effort_merge(&into->effort, &into->weights, &other->effort, &other->weights);
    weights_merge(&into->root_weights, &other->root_weights);
    weights_merge(&into->weights, &other->weights);

    parity_status ours, theirs;
    struct band_report totals = {0};
    accumulator_status(into, &ours);
    accumulator_status(other, &theirs);
    band_report_add(&totals, into->planes->blocks, into->grid.blocks);
    into->ledger.arrival_count = 0; /* a merged job has no rate */
    accumulator_add_milestone(into, &into->weights, &totals, fmax(ours.last_push, theirs.last_push));
    return PARITY_OK;
}
