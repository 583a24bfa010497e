/* The sequential method's verdict, the work that remains, and its warnings. */
#include <math.h>

#include "stats/diagnosis.h"
#include "stats/sequential.h"

/* The side whose further pushes would settle it. */
static const struct accumulator *growing_side(const struct hearing *hearing)
{
    return is_picture(hearing->test->job) && hearing->ref ? hearing->ref->job : hearing->test->job;
}

static void set_work(const struct hearing *hearing, double batches)
{
    const struct accumulator *job = growing_side(hearing);
    double samples_each = (double)job->weights.total / (double)job->weights.count;
    hearing->result->batches_needed = batches;
    hearing->result->seconds_needed = batches > 0 ? batches * samples_each / ledger_rate(&job->ledger) : 0;
}

static uint64_t matched_groups(const struct hearing *hearing)
{
    const struct pairs *ref = hearing->ref->job->pairs, *test = hearing->test->job->pairs;
    uint64_t groups = 0;
    for (unsigned group = 0; ref && test && group < PAIR_GROUPS; group++) {
        if (pairs_match(ref, test, group)) {
            groups++;
            hearing->result->pairs += test->groups[group].batches;
        }
    }
    return groups;
}

static bool has_enough(const struct hearing *hearing, enum reason lack, enum side side, uint64_t count,
                       uint64_t least)
{
    if (count >= least)
        return true;
    conclude(hearing, PARITY_UNDECIDED, (struct conclusion){lack, side, {(double)count, (double)least}});
    set_work(hearing, (double)(least - count));
    return false;
}

static bool has_enough_pushes(const struct hearing *hearing, enum side side)
{
    const struct accumulator *job = job_of(plane_on(hearing, side));
    if (!job || is_picture(job))
        return true;
    return hearing->question->independent
               ? has_enough(hearing, REASON_TOO_FEW_PUSHES, side, observation_count(job->kind, &job->weights),
                            2)
               : has_enough(hearing, REASON_TOO_FEW_PUSHES, side, job->weights.count, SEQUENTIAL_MIN_PUSHES);
}

bool sequential_can_start(const struct hearing *hearing)
{
    if (hearing->question->paired)
        return has_enough(hearing, REASON_TOO_FEW_PAIRS, SIDE_TEST, matched_groups(hearing),
                          SEQUENTIAL_MIN_PUSHES);
    return has_enough_pushes(hearing, SIDE_TEST) && has_enough_pushes(hearing, SIDE_REF);
}

static void warn_of_noise(const struct hearing *hearing, enum side side, double independent)
{
    if (!plane_on(hearing, side))
        return;
    struct diagnosis found = diagnose(plane_on(hearing, side), hearing->selection, independent);
    if (found.correlated && hearing->question->independent)
        warn(hearing, (struct warning){CAVEAT_CORRELATED, side, {found.variance_ratio}});
    if (found.fireflies && hearing->question->max_sample == 0)
        warn(hearing, (struct warning){CAVEAT_FIREFLIES, side, {found.skewness}});
}

/* Whether more pushes to the test alone are unlikely to be matched by more to the reference. */
static bool reference_lags(const struct hearing *hearing)
{
    const parity_result *result = hearing->result;
    if (result->ref_noise == PARITY_NOISE_MEASURED)
        return result->test_samples >= result->ref_samples && result->test_noise == PARITY_NOISE_MEASURED;
    return result->ref_noise != PARITY_NOISE_PER_SAMPLE;
}

static void warn_of_method(const struct hearing *hearing, const struct sequential_evidence *evidence)
{
    const parity_question *question = hearing->question;
    const parity_result *result = hearing->result;
    uint64_t left_out = hearing->selection->pixels - result->pixels;
    warn_of_noise(hearing, SIDE_REF, evidence->ref_independent);
    warn_of_noise(hearing, SIDE_TEST, evidence->test_independent);
    if (question->max_sample > 0 && evidence->peak > question->max_sample * (1 + 1e-6))
        warn(hearing, (struct warning){CAVEAT_MAX_SAMPLE, .figures = {evidence->peak}});
    if (left_out)
        warn(hearing, (struct warning){CAVEAT_EDGE_BLOCKS, .figures = {(double)left_out}});
    if (result->verdict == PARITY_UNDECIDED && 2 * evidence->rounding > result->tolerance)
        warn(hearing, (struct warning){CAVEAT_HALF, .figures = {evidence->rounding}});
    else if (result->verdict == PARITY_UNDECIDED && !question->paired &&
             evidence->ref_share * result->work_factor > 1 && reference_lags(hearing))
        warn(hearing, (struct warning){CAVEAT_NOISY_REFERENCE, SIDE_REF});
}

void sequential_conclude(const struct hearing *hearing, const struct sequential_evidence *evidence)
{
    parity_result *result = hearing->result;
    uint32_t whole = result->scale_count - 1, finest = 0;
    bool differs = false;
    for (uint32_t i = 0; i <= whole; i++)
        differs |= result->scales[i].differ > 0;
    while (finest < whole && result->scales[finest].cell < hearing->question->finest)
        finest++;

    hearing->findings->clarity = differs ? evidence->clarity : NAN;
    hearing->findings->excess = evidence->excess;
    result->visible_image = result->scales[whole].visible;
    result->visible_block = result->scales[0].visible;
    /* Bounds shrink with the square root of the work. */
    result->work_factor = MAX(1, evidence->excess * evidence->excess);
    double batches = (double)(result->paired ? result->pairs : growing_side(hearing)->weights.count);
    bool too_soon = result->paired && evidence->any_change && result->pairs < PAIRS_FOR_PASS;
    if (too_soon)
        result->work_factor = MAX(result->work_factor, PAIRS_FOR_PASS / batches);
    set_work(hearing, differs ? 0 : ceil((result->work_factor - 1) * batches));
    if (!differs && (evidence->rounding >= result->tolerance ||
                     (evidence->excess > 1 && is_picture(growing_side(hearing)))))
        result->batches_needed = result->seconds_needed = result->work_factor = NAN;

    const parity_rect *clearest = &result->regions->rect, *judged = &hearing->selection->region;
    bool everywhere = clearest->width == judged->width && clearest->height == judged->height;
    if (differs)
        conclude(hearing, PARITY_FAIL, (struct conclusion){REASON_CELLS_DIFFER, .figures = {everywhere}});
    else if (evidence->excess <= 1 && too_soon)
        conclude(hearing, PARITY_UNDECIDED,
                 (struct conclusion){REASON_TOO_SOON, .figures = {PAIRS_FOR_PASS}});
    else if (evidence->excess <= 1)
        conclude(hearing, PARITY_PASS, (struct conclusion){REASON_WITHIN, .figures = {finest}});
    else
        conclude(hearing, PARITY_UNDECIDED,
                 (struct conclusion){REASON_TOO_WIDE, .figures = {evidence->excess}});
    warn_of_method(hearing, evidence);
}
