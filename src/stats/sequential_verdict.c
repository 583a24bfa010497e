#include "stats/sequential_verdict.h"

#include <math.h>

#include "stats/diagnosis.h"
#include "stats/forecast.h"
#include "stats/result.h"

#define IN_STEP 1.125       /* the most that two sides that grow together are apart, beyond one push */
#define ALL_BUT_BLACK 0.01  /* of the mean of the brightest channel */
#define MOST_TOLERANCE 0.99 /* that the option can say in two digits */
#define HINT_WORK 1.5       /* a guess: by then a hint has mostly faded or failed */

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

static void warn_of_noise(const struct survey *values, enum side side)
{
    const struct hearing *hearing = values->hearing;
    const parity_question *question = hearing->question;
    const double *whole =
        (side == SIDE_REF ? &values->ref : &values->test)->independent + 3 * values->coverage->whole;
    if (!plane_on(hearing, side))
        return;
    struct diagnosis found =
        diagnose(plane_on(hearing, side), hearing->selection, whole[0] + whole[1] + whole[2]);
    if (found.correlated && question->independent)
        warn(hearing, (struct warning){CAVEAT_CORRELATED, side, {found.variance_ratio}});
    /* One renderer is as likely to miss a rare sample on either side. */
    if (found.fireflies && question->max_sample == 0 && question->method != PARITY_REGRESSION)
        warn(hearing, (struct warning){CAVEAT_FIREFLIES, side, {found.skewness}});
}

static bool is_too_coarse(const struct survey *survey)
{
    return 2 * survey->whole_rounding > survey->tolerance;
}

void sequential_warn(const struct survey *values)
{
    const struct hearing *hearing = values->hearing;
    double max_sample = hearing->question->max_sample, peak = MAX(values->ref.peak, values->test.peak);
    uint64_t left_out = hearing->selection->pixels - hearing->result->pixels;
    warn_of_noise(values, SIDE_REF);
    warn_of_noise(values, SIDE_TEST);
    if (max_sample > 0 && peak > max_sample * (1 + 1e-6))
        warn(hearing, (struct warning){CAVEAT_MAX_SAMPLE, .figures = {peak}});
    if (left_out)
        warn(hearing, (struct warning){CAVEAT_EDGE_BLOCKS, .figures = {(double)left_out}});
    if (hearing->result->verdict == PARITY_UNDECIDED && is_too_coarse(values))
        warn(hearing, (struct warning){CAVEAT_HALF, .figures = {values->whole_rounding}});
}

static bool can_grow(const struct plane *plane)
{
    return !is_picture(plane->job) && !plane->job->sealed;
}

static bool is_ahead(const struct weights *a, const struct weights *b)
{
    return (double)a->total > (double)b->total * (IN_STEP + 1 / (double)b->count);
}

/* The reference is taken to stay as it is, unless it has kept step with the test. */
struct work work_for_pass(const struct survey *survey)
{
    const struct hearing *hearing = survey->hearing;
    const struct plane *ref = hearing->ref, *test = hearing->test;
    if (survey->excess <= 1)
        return (struct work){1};
    if (survey->whole_rounding >= survey->tolerance)
        return (struct work){NAN};
    if (!ref || hearing->question->paired)
        return (struct work){is_picture(test->job) ? NAN : forecast_work(survey, GROWTH_BOTH)};

    bool by_ref = is_picture(test->job) && !is_picture(ref->job);
    bool follows = side_is(by_ref ? test : ref, PARITY_NOISE_PER_SAMPLE);
    double alone = forecast_work(survey, follows ? GROWTH_BOTH : by_ref ? GROWTH_REF : GROWTH_TEST);
    if (by_ref)
        return (struct work){alone};
    bool noisy = isnan(alone) && !is_too_coarse(survey) && !follows && !side_is(ref, PARITY_NOISE_NONE);
    const struct weights *ours = &test->job->weights, *theirs = &ref->job->weights;
    if (can_grow(ref) && !is_ahead(theirs, ours) && (noisy || !is_ahead(ours, theirs)))
        return (struct work){forecast_work(survey, GROWTH_BOTH), noisy && is_ahead(ours, theirs), true};
    return (struct work){is_picture(test->job) ? NAN : alone, noisy};
}

/* To two digits, and a little more so that the last bit cannot undo it. NaN from `limit` on. */
static double round_tolerance_up(double tolerance, double limit)
{
    double scale = 1, needed = tolerance * (1 + 1e-9);
    if (!(needed < limit))
        return NAN;
    while (needed > 0 && needed * scale <= 10)
        scale *= 10;
    return ceil(needed * scale) / scale;
}

static bool is_too_soon(const struct survey *survey)
{
    const parity_result *result = survey->hearing->result;
    return result->paired && survey->any_change && result->pairs < PAIRS_FOR_PASS;
}

void offer_tolerance(const struct survey *survey, double times)
{
    parity_result *result = survey->hearing->result;
    /* With an absolute tolerance, another relative one also moves the floor, and might fail. */
    if (survey->hearing->question->abs_tolerance == 0 && !is_too_soon(survey))
        result->passing_tolerance = round_tolerance_up(result->tolerance * times, MOST_TOLERANCE);
}

void sequential_mind_dark(const struct survey *values, enum pattern_outcome pattern)
{
    const struct hearing *hearing = values->hearing;
    const parity_blocker *blocker = &hearing->result->blocker;
    /* A furnace's default tolerance follows its rounding, which an absolute one would move. */
    bool steady = !values->rounded || hearing->question->ref || hearing->question->tolerance > 0;
    if (pattern == PATTERN_ABSENT && !is_too_soon(values) && steady)
        hearing->findings->passing_abs_tolerance = round_tolerance_up(values->abs_needed, INFINITY);
    if (!blocker->cell || hearing->magnitude > 0)
        return;
    const struct level *level = values->coverage->grid->levels;
    while (level->side < blocker->cell)
        level++;
    size_t cell = cell_at(level, blocker->rect.x / level->side, blocker->rect.y / level->side);
    for (size_t c = 0; c < 3; c++)
        hearing->findings->dark_blocker |=
            survey_brightness(values, cell, blocker->channel) < ALL_BUT_BLACK * hearing->result->ref_mean[c];
}

static void advise(const struct survey *survey)
{
    parity_result *result = survey->hearing->result;
    offer_tolerance(survey, survey->excess);
    for (uint32_t l = result->scale_count; l-- > 0 && result->scales[l].excess <= 1;)
        result->passing_finest = result->scales[l].cell;
}

static void show_figures(const struct survey *survey)
{
    const struct hearing *hearing = survey->hearing;
    parity_result *result = hearing->result;
    hearing->findings->excess = survey->excess;
    result->visible_image = result->scales[result->scale_count - 1].visible;
    result->visible_block = result->scales[0].visible;
    survey_map(survey, hearing->z_map);
}

void conclude_fail(const struct survey *survey, enum reason reason, double clarity)
{
    const struct hearing *hearing = survey->hearing;
    const parity_rect *clearest = &hearing->result->regions->rect, *judged = &hearing->selection->region;
    bool everywhere = clearest->width == judged->width && clearest->height == judged->height;
    show_figures(survey);
    hearing->findings->clarity = clarity;
    hearing->result->work_factor = 1;
    set_work(hearing, 0);
    conclude(hearing, PARITY_FAIL, (struct conclusion){reason, .figures = {everywhere}});
}

void conclude_unfailed(const struct survey *survey, struct work work, enum reason hint, enum reason pass)
{
    const struct hearing *hearing = survey->hearing;
    parity_result *result = hearing->result;
    double batches = (double)(result->paired ? result->pairs : growing_side(hearing)->weights.count);
    bool too_soon = is_too_soon(survey);
    double least = too_soon ? PAIRS_FOR_PASS : hint && survey->excess <= 1 ? HINT_WORK * batches : batches;
    double total = work.factor * batches < least ? least : work.factor * batches;
    show_figures(survey);
    result->work_factor = total / batches;
    set_work(hearing, ceil(total - batches));
    if (isnan(work.factor))
        result->seconds_needed = NAN;
    result->work_on_both = work.on_both || result->paired;
    if (work.noisy_reference)
        warn(hearing, (struct warning){CAVEAT_NOISY_REFERENCE, SIDE_REF});

    if (survey->excess > 1) {
        conclude(hearing, PARITY_UNDECIDED,
                 (struct conclusion){REASON_TOO_WIDE, .figures = {survey->excess}});
        result->blocker = survey->blocker;
        if (!too_soon && !hint)
            advise(survey);
    } else if (too_soon) {
        conclude(hearing, PARITY_UNDECIDED,
                 (struct conclusion){REASON_TOO_SOON, .figures = {PAIRS_FOR_PASS}});
    } else if (hint) {
        conclude(hearing, PARITY_UNDECIDED, (struct conclusion){hint});
    } else {
        conclude(hearing, PARITY_PASS, (struct conclusion){pass, .figures = {survey_finest_level(survey)}});
    }
}

void show_regions(const struct survey *values)
{
    parity_result *result = values->result;
    survey_measure_regions(values);
    for (uint32_t i = 0; i < result->region_count; i++)
        result->regions[i].difference = result->region_overall[i];
}

void sequential_conclude(const struct survey *values, enum pattern_outcome pattern)
{
    parity_result *result = values->result;
    if (values->differs) {
        conclude_fail(values, REASON_CELLS_DIFFER, values->clarity);
    } else if (pattern == PATTERN_FOUND) {
        result->regions[result->region_count++] = (parity_region){
            result->pattern.where, .channel = (uint32_t)result_clearest_channel(result), .cell = 1};
        show_regions(values);
        conclude_fail(values, REASON_PATTERN, result->pattern.clarity);
    } else {
        conclude_unfailed(values, work_for_pass(values), hint_of(pattern), REASON_WITHIN);
    }
}
