/* The sequential method's verdict in words, the work that remains, and its warnings. */
#include <inttypes.h>
#include <math.h>

#include "stats/diagnosis.h"
#include "stats/result.h"
#include "stats/sequential.h"

static void set_work(const struct query *query, double batches, parity_result *result)
{
    const struct weights *weights = &query->test->weights;
    double samples_each = (double)weights->total / (double)weights->count;
    result->batches_needed = batches;
    result->seconds_needed = batches > 0 ? batches * samples_each / ledger_rate(&query->test->ledger) : 0;
}

static uint64_t matched_groups(const struct query *query, parity_result *result)
{
    const struct pairs *ref = query->ref->pairs, *test = query->test->pairs;
    uint64_t groups = 0;
    for (unsigned group = 0; ref && test && group < PAIR_GROUPS; group++) {
        if (pairs_match(ref, test, group)) {
            groups++;
            result->pairs += test->groups[group].batches;
        }
    }
    return groups;
}

static bool has_enough(const struct query *query, const char *name, const struct accumulator *side,
                       parity_result *result)
{
    bool independent = query->question->independent;
    uint64_t least = independent ? 2 : SEQUENTIAL_MIN_PUSHES;
    uint64_t count = independent ? observation_count(side->kind, &side->weights) : side->weights.count;
    if (count >= least)
        return true;
    bool could = observation_count(side->kind, &side->weights) >= 2;
    result_conclude(result, PARITY_UNDECIDED,
                    "%s has %" PRIu64 " of the %" PRIu64 " pushes that a verdict takes%s", name, count, least,
                    could ? "; if its pixels are independent, --independent can judge it now" : "");
    set_work(query, (double)(least - count), result);
    return false;
}

bool sequential_can_start(const struct query *query, parity_result *result)
{
    const parity_question *question = query->question;
    if (!question->paired)
        return has_enough(query, question->test, query->test, result) &&
               (!query->ref || has_enough(query, question->ref, query->ref, result));
    uint64_t groups = matched_groups(query, result);
    if (groups >= SEQUENTIAL_MIN_PUSHES)
        return true;
    result_conclude(result, PARITY_UNDECIDED, "%" PRIu64 " of the %d pairs that a verdict takes are matched",
                    groups, SEQUENTIAL_MIN_PUSHES);
    set_work(query, (double)(SEQUENTIAL_MIN_PUSHES - groups), result);
    return false;
}

static void describe_failure(const struct selection *selection, parity_result *result)
{
    size_t c = result_clearest_channel(result);
    const parity_region *region = result->regions;
    const parity_rect *rect = &region->rect;
    const parity_scale *whole = &result->scales[result->scale_count - 1];
    struct bounded overall = bounded_difference(result, c);
    bool everywhere = rect->width == selection->region.width && rect->height == selection->region.height;
    if (result->region_count == 0 || region->cell == whole->cell || (everywhere && whole->differ))
        result_conclude(result, PARITY_FAIL, "the whole picture differs by %s", overall.text);
    else if (everywhere)
        result_conclude(
            result, PARITY_FAIL,
            "%ux%u cells differ across the picture, the clearest by %s, and the whole picture by %s",
            region->cell, region->cell, signed_percent(region->difference).text, overall.text);
    else if (region->channel == c || !whole->differ)
        result_conclude(
            result, PARITY_FAIL, "the %ux%u region at (%u, %u) differs by %s, and the whole picture by %s",
            rect->width, rect->height, rect->x, rect->y, signed_percent(result->region_overall[0]).text,
            bounded_difference(result, region->channel).text);
    else
        result_conclude(result, PARITY_FAIL,
                        "the %ux%u region at (%u, %u) differs by %s in %s, and the whole picture by %s in %s",
                        rect->width, rect->height, rect->x, rect->y,
                        signed_percent(result->region_overall[0]).text, channel_name(region->channel),
                        overall.text, channel_name(c));
}

static void warn_of_noise(const struct query *query, const char *name, const struct accumulator *side,
                          const struct selection *selection, double independent, parity_result *result)
{
    const parity_question *question = query->question;
    if (!side)
        return;
    struct diagnosis found = diagnose(side, selection, independent);
    if (found.correlated && question->independent)
        result_warn(
            result, "correlated",
            "the pixels of %s were declared independent, but are correlated: its means vary %.1f times as "
            "much as that allows; leave out --independent",
            name, sqrt(found.variance_ratio));
    if (found.fireflies && question->max_sample == 0)
        result_warn(
            result, "fireflies",
            "%s has fireflies (skewness %.1f); any too rare to have been sampled yet can cause a false alarm "
            "unless --max-sample declares the largest possible sample",
            name, found.skewness);
}

static void warn(const struct query *query, const struct selection *selection,
                 const struct sequential_evidence *evidence, parity_result *result)
{
    const parity_question *question = query->question;
    warn_of_noise(query, question->ref, query->ref, selection, evidence->ref_independent, result);
    warn_of_noise(query, question->test, query->test, selection, evidence->test_independent, result);
    if (question->max_sample > 0 && evidence->peak > question->max_sample * (1 + 1e-6))
        result_warn(result, "max_sample", "the largest sample was declared as %s, but pixels average %s",
                    number(question->max_sample, 6).text, number(evidence->peak, 3).text);
    if (result->pixels < selection->pixels)
        result_warn(
            result, "edge_blocks",
            "%" PRIu64
            " selected pixels were not judged, as they lie in 8x8 blocks that the region or mask cuts",
            selection->pixels - result->pixels);
    if (result->verdict == PARITY_UNDECIDED && 2 * evidence->rounding > result->tolerance)
        warn_of_rounding(evidence->rounding, result);
    else if (result->verdict == PARITY_UNDECIDED && !question->paired &&
             evidence->ref_share * result->work_factor > 1 && result->test_samples >= result->ref_samples)
        result_warn(result, "noisy_reference",
                    "%s is too noisy for a pass at this tolerance; it needs more samples too", question->ref);
}

void sequential_conclude(const struct query *query, const struct selection *selection,
                         const struct sequential_evidence *evidence, parity_result *result)
{
    const parity_scale *whole = &result->scales[result->scale_count - 1], *finest = result->scales;
    bool differs = false;
    for (const parity_scale *scale = result->scales; scale <= whole; scale++)
        differs |= scale->differ > 0;
    while (finest < whole && finest->cell < query->question->finest)
        finest++;

    result->visible_image = whole->visible;
    result->visible_block = result->scales[0].visible;
    /* Bounds shrink with the square root of the work. */
    result->work_factor = MAX(1, evidence->excess * evidence->excess);
    double batches = (double)(result->paired ? result->pairs : result->test_batches);
    bool too_soon = result->paired && evidence->any_change && result->pairs < PAIRS_FOR_PASS;
    if (too_soon)
        result->work_factor = MAX(result->work_factor, PAIRS_FOR_PASS / batches);
    set_work(query, differs ? 0 : ceil((result->work_factor - 1) * batches), result);
    if (!differs && evidence->rounding >= result->tolerance)
        result->batches_needed = result->seconds_needed = result->work_factor = NAN;

    if (differs)
        describe_failure(selection, result);
    else if (evidence->excess <= 1 && too_soon)
        result_conclude(result, PARITY_UNDECIDED,
                        "it is within the tolerance so far, but a small change can take %d pairs to show",
                        PAIRS_FOR_PASS);
    else if (evidence->excess <= 1)
        result_conclude(result, PARITY_PASS,
                        "any difference is within %s overall, and within %s in each %ux%u cell",
                        percent(whole->bound).text, percent(finest->bound).text, finest->cell, finest->cell);
    else
        result_conclude(result, PARITY_UNDECIDED,
                        "no difference yet, but the bounds are %s times the tolerance",
                        number(evidence->excess, 3).text);
    warn(query, selection, evidence, result);
}
