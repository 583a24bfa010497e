#include "stats/inputs.h"

#include <math.h>

#include "stats/diagnosis.h"
#include "stats/result.h"

#define BLOCKS_TO_SHOW_NOISE 4
#define CANCELLED_SHARE 1e-3
#define CONCENTRATED 3
#define UNSHARED 0.15 /* correlations of paired batches */
#define SHARED 0.5
#define SURELY 4 /* standard errors */

/* A job that lost pushes to NaN is biased by their absence, so no numbers can clear it. */
bool fail_if_spoilt(const struct hearing *hearing)
{
    bool spoilt = false;
    for (enum side side = hearing->ref ? SIDE_REF : SIDE_TEST; side <= SIDE_TEST; side++) {
        const struct incidents *incidents = &plane_on(hearing, side)->job->incidents;
        bool lost_pushes = incidents->nonfinite && !hearing->question->allow_nonfinite;
        if (incidents->nonfinite)
            warn(hearing, (struct warning){CAVEAT_NONFINITE, side});
        if (lost_pushes || incidents->torn)
            conclude(hearing, PARITY_FAIL,
                     (struct conclusion){lost_pushes ? REASON_NONFINITE : REASON_TORN, side});
        spoilt |= lost_pushes || incidents->torn;
    }
    if (spoilt)
        result_drop_advice(hearing->result);
    return spoilt;
}

/* One frame again and again is honest only if it has no noise, which shows when it is flat. */
static bool is_plainly_noise_free(const struct accumulator *job)
{
    const double *means = job->planes->cells.mean;
    bool flat = job->grid.blocks >= BLOCKS_TO_SHOW_NOISE || job->incidents.repeated + 1 == job->weights.count;
    for (size_t i = 3; flat && i < 3 * job->grid.blocks; i++)
        flat = fabs(means[i] - means[i % 3]) <= DIAGNOSIS_FLAT * fabs(means[i % 3]);
    return flat;
}

static bool rests_on_unequal_pushes(const parity_question *question, const struct accumulator *job)
{
    bool by_samples = job->kind == PARITY_SUMS && (question->method == PARITY_BLOCK || question->independent);
    return !by_samples &&
           (weights_are_lopsided(&job->weights) || ledger_concentration(&job->ledger) > CONCENTRATED);
}

static void warn_of_side(const struct hearing *hearing, enum side side)
{
    const struct accumulator *job = plane_on(hearing, side)->job;
    const struct incidents *incidents = &job->incidents;
    if (looks_like_running_averages(job))
        warn(hearing, (struct warning){CAVEAT_RUNNING_AVERAGES, side});
    else if (rests_on_unequal_pushes(hearing->question, job))
        warn(hearing, (struct warning){CAVEAT_UNEQUAL_WEIGHTS, side});
    if (incidents->repeated && !is_plainly_noise_free(job))
        warn(hearing, (struct warning){CAVEAT_REPEATED, side});
    if (job->noise.origin == PARITY_NOISE_BORROWED)
        warn(hearing, (struct warning){CAVEAT_ASSUMED_NOISE, side});
    if (job->noise.origin == PARITY_NOISE_PER_SAMPLE)
        warn(hearing, (struct warning){CAVEAT_ASSUMED_SAMPLES, side});
    if (job->noise.origin == PARITY_NOISE_GIVEN && !job->noise.has_spread &&
        hearing->question->method != PARITY_BLOCK && !hearing->question->independent)
        warn(hearing, (struct warning){CAVEAT_ASSUMED_INDEPENDENT, side});
    if (incidents->coarse)
        warn(hearing, (struct warning){CAVEAT_COARSE, side});
    if (incidents->lossy)
        warn(hearing, (struct warning){CAVEAT_LOSSY, side});
    double values = 3.0 * job->plane_count * job->grid.width * job->grid.height * (double)job->weights.count;
    if ((double)incidents->cancelled > CANCELLED_SHARE * values)
        warn(hearing, (struct warning){CAVEAT_CANCELLATION, side, {(double)incidents->cancelled / values}});
}

/* Looks for the test's oldest and newest frames among the reference's. */
static bool share_frames(const struct ledger *ref, const struct ledger *test)
{
    return test->fingerprint_count > 1 && ref->fingerprint_count > 1 &&
           (ledger_has_fingerprint(ref, test->fingerprints[0]) ||
            ledger_has_fingerprint(ref, test->fingerprints[test->fingerprint_count - 1]));
}

static struct pair_correlation correlation_at(const struct hearing *hearing, int shift)
{
    const struct plane *ref = hearing->ref, *test = hearing->test;
    return pairs_correlation(ref->job->pairs, first_paired_block(ref), test->job->pairs,
                             first_paired_block(test), test->job->grid.blocks, shift);
}

static void warn_of_pairing(const struct hearing *hearing)
{
    struct pair_correlation found = correlation_at(hearing, 0);
    struct warning warning = {CAVEAT_UNPAIRED};
    if (!(found.mean < UNSHARED && found.mean + 3 * found.error < SHARED))
        return;
    for (int shift = -1; shift <= 1; shift += 2) {
        struct pair_correlation shifted = correlation_at(hearing, shift);
        if (shifted.mean - SURELY * shifted.error > UNSHARED)
            warning.figures[0] = shift;
    }
    warn(hearing, warning);
}

void warn_of_inputs(const struct hearing *hearing)
{
    if (hearing->ref)
        warn_of_side(hearing, SIDE_REF);
    warn_of_side(hearing, SIDE_TEST);
    if (hearing->ref && hearing->question->paired)
        warn_of_pairing(hearing);
    else if (hearing->ref && share_frames(&hearing->ref->job->ledger, &hearing->test->job->ledger))
        warn(hearing, (struct warning){CAVEAT_SHARED_FRAMES});
}
