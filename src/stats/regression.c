#include "stats/regression.h"

#include <math.h>

#include "stats/noise_change.h"
#include "stats/result.h"
#include "stats/rounding.h"
#include "stats/sequential_verdict.h"

#define POWER 4 /* a small change of a root is this many times as large in brightness */
/* A brightness that falls by 4 t takes its root down by t + 1.5 t^2, and a little more. */
#define CONVEXITY 1.5
#define ROOTS_PASS_Z 2.65 /* a little lower than the values', whose tails are heavier */
/* The roots' pass waits while the plain means are this many standard errors apart, unless their bound is
 * within this share of the tolerance. */
#define HINT_Z 2
#define SETTLED 0.75
#define OTHER_SAMPLES 1.1 /* a ratio of the sides' samples in a push that is worth a warning */

size_t regression_workspace_bytes(const struct grid *grid)
{
    return survey_workspace_bytes(grid) + sizeof(parity_result);
}

bool regression_applies(const struct hearing *hearing)
{
    for (enum side side = SIDE_REF; side <= SIDE_TEST; side++) {
        const struct accumulator *job = job_of(plane_on(hearing, side));
        if (!job || is_picture(job) || (job->weights.count > 0 && job->root_weights.count == 0)) {
            conclude(hearing, PARITY_UNDECIDED, (struct conclusion){REASON_NO_ROOTS, side});
            return false;
        }
    }
    return true;
}

static enum roots_lack lack_of_roots(const struct survey *values)
{
    const struct accumulator *ref = values->hearing->ref->job, *test = values->hearing->test->job;
    if (values->least_size > 0)
        return ROOTS_SIGNED;
    if (MIN(ref->root_weights.count, test->root_weights.count) < SEQUENTIAL_MIN_PUSHES)
        return ROOTS_TOO_FEW;
    /* A root magnifies what halves do to the darkest pixels. */
    return ref->half != test->half ? ROOTS_ROUNDED_UNALIKE : ROOTS_USABLE;
}

static void survey_roots(struct survey *roots, const struct survey *values, char *workspace)
{
    const struct hearing *hearing = values->hearing;
    survey_init(roots, hearing, values->coverage, &workspace);
    roots->result = memset(workspace, 0, offsetof(parity_result, layers));
    roots->alpha = hearing->question->alpha * ROOTS_SHARE / hearing->channels;
    roots->tolerance = values->tolerance / POWER;
    roots->pass_z = ROOTS_PASS_Z;
    roots->convexity = CONVEXITY;
    roots->any_change = values->any_change;
    estimate_roots(&roots->ref, hearing->ref, roots->coverage);
    estimate_roots(&roots->test, hearing->test, roots->coverage);
    survey_find_jumps(roots, true);
    roots->rounded = values->rounded;
    roots->whole_rounding = values->whole_rounding / POWER;
    for (size_t i = 0; roots->rounded && i < 3 * roots->coverage->grid->cells; i++)
        roots->rounding[i] = HALF_STEP / POWER * (fabs(roots->ref.mean[i]) + fabs(roots->test.mean[i]));
    survey_run(roots);
}

/* A relative change of a root, as one of brightness. */
static double as_brightness(double change)
{
    double ratio = 1 + change;
    return ratio * ratio * ratio * fabs(ratio) - 1;
}

/* The same of a bound or a tolerance. It undoes survey_tolerance's convexity. */
static double as_share_of_brightness(double share, bool whole)
{
    return POWER * (whole ? share : 2 * share / (1 + sqrt(1 + 4 * CONVEXITY * MIN(share, 1))));
}

static void take_regions(parity_result *result, const parity_result *roots)
{
    result->region_count = roots->region_count;
    result->regions_omitted = roots->regions_omitted;
    memcpy(result->regions, roots->regions, sizeof result->regions);
}

/* Puts the roots' figures in the result, as changes of brightness. Means and deltas stay the values'. */
static void show_roots(struct survey *roots, const struct survey *values)
{
    parity_result *result = values->result;
    const parity_result *found = roots->result;
    result->typical = 1;
    take_regions(result, found);
    survey_measure_regions(values);
    for (uint32_t i = 0; i < result->region_count; i++) {
        result->regions[i].difference = as_brightness(found->regions[i].difference);
        result->region_overall[i] = as_brightness(found->region_overall[i]);
    }
    for (uint32_t l = 0; l < result->scale_count; l++) {
        parity_scale *scale = &result->scales[l];
        bool whole = l + 1 == result->scale_count;
        *scale = found->scales[l];
        scale->bound = as_share_of_brightness(scale->bound, whole);
        scale->tolerance = as_share_of_brightness(scale->tolerance, whole);
        scale->visible = as_share_of_brightness(scale->visible, whole);
        if (scale->cell == roots->blocker.cell) {
            roots->blocker.bound = as_share_of_brightness(roots->blocker.bound, whole);
            roots->blocker.tolerance = as_share_of_brightness(roots->blocker.tolerance, whole);
        }
    }
    /* A fail can be of any size. Otherwise the first order is close, and keeps these within the scale's
     * bound. */
    for (size_t c = 0; c < 3; c++) {
        result->difference[c] =
            roots->differs ? as_brightness(found->difference[c]) : POWER * found->difference[c];
        result->lower[c] = roots->differs ? as_brightness(found->lower[c]) : POWER * found->lower[c];
        result->upper[c] = roots->differs ? as_brightness(found->upper[c]) : POWER * found->upper[c];
    }
}

/* What the plain values say of the cell whose roots differ most clearly. */
struct second_opinion {
    int direction;  /* of the roots' change */
    bool rules_out; /* a gain as large as the roots suggest */
    bool leans;     /* nearer to that gain than to none */
    bool confirms;  /* some change in that direction, at one look */
};

static struct second_opinion ask_values(const struct survey *values, const struct survey *roots)
{
    struct place place = roots->clearest;
    size_t c = place.channel, i = 3 * place.cell + c;
    struct bounds bounds;
    survey_bounds(values, survey_boundaries(values, place.level), place.cell, 1, &bounds);
    double ref = roots->ref.mean[i], test = roots->test.mean[i], sign = test > ref ? 1 : -1;
    double suggested = fabs(as_brightness((test - ref) / difference_unit(ref, test))) *
                       difference_unit(values->ref.mean[i], values->test.mean[i]);
    double least = sign > 0 ? bounds.least[c] : -bounds.most[c],
           most = sign > 0 ? bounds.most[c] : -bounds.least[c];
    return (struct second_opinion){(int)sign, most<suggested, sign * bounds.delta[c]> suggested / 2,
                                   least > 0};
}

/* A root is concave, so more noise lowers its mean just as less light does. */
static parity_change change_of(struct second_opinion values, struct noise_change noise,
                               enum pattern_outcome pattern)
{
    if (noise.direction == -values.direction)
        return values.rules_out && !values.confirms && pattern == PATTERN_ABSENT ? PARITY_CHANGE_NOISE
                                                                                 : PARITY_CHANGE_EITHER;
    return values.confirms || (values.leans && !values.rules_out) ? PARITY_CHANGE_BRIGHTNESS
                                                                  : PARITY_CHANGE_EITHER;
}

static void fail_by_roots(struct survey *roots, const struct survey *values, struct noise_change noise,
                          enum pattern_outcome pattern)
{
    struct second_opinion opinion = ask_values(values, roots);
    values->result->change = change_of(opinion, noise, pattern);
    /* The roots' figures are shown only where they could be those of the brightness. */
    if (opinion.rules_out) {
        take_regions(values->result, roots->result);
        show_regions(values);
    } else {
        show_roots(roots, values);
    }
    bool alone = opinion.rules_out && !opinion.confirms && noise.direction == 0;
    conclude_fail(opinion.rules_out ? values : roots, alone ? REASON_ROOTS_ALONE : REASON_ROOTS_DIFFER,
                  roots->clarity);
}

/* Light that comes in rare samples hardly moves a root, but it does move the whole picture's mean, and its
 * variance. */
static bool rare_light_may_differ(const struct survey *values)
{
    bool apart = false;
    for (size_t i = 3 * values->coverage->whole; i < 3 * values->coverage->whole + 3; i++) {
        double delta = values->test.mean[i] - values->ref.mean[i], ref = values->ref.variance[i],
               test = values->test.variance[i];
        apart |=
            delta * delta > HINT_Z * HINT_Z * (ref + test) || direction_beyond(test / ref, RARE_NOISE_RATIO);
    }
    return apart && values->result->scales[values->coverage->top].excess > SETTLED;
}

/* Either survey may pass. The values' pass claims more, so it comes first. */
static void conclude_by_nearer(struct survey *roots, const struct survey *values,
                               enum pattern_outcome pattern)
{
    struct work work = work_for_pass(values), by_roots = work_for_pass(roots);
    enum reason hint = hint_of(pattern);
    if (isnan(work.factor) || by_roots.factor < work.factor)
        work = by_roots;
    if (values->excess <= MAX(1, roots->excess)) {
        conclude_unfailed(values, work, hint, REASON_WITHIN);
        return;
    }
    parity_scale plain = values->result->scales[values->coverage->top];
    if (!hint && rare_light_may_differ(values))
        hint = REASON_RARE_HINT;
    show_roots(roots, values);
    conclude_unfailed(roots, work, hint, REASON_TYPICAL_WITHIN);
    if (hint == REASON_RARE_HINT)
        offer_tolerance(values, MIN(values->excess, MAX(roots->excess, plain.excess / SETTLED)));
    if (values->result->verdict == PARITY_PASS)
        warn(values->hearing, (struct warning){CAVEAT_RARE_SAMPLES, .figures = {plain.bound}});
}

static double samples_in_push(const struct plane *plane)
{
    return (double)plane->job->root_weights.total / (double)plane->job->root_weights.count;
}

void regression_conclude(const struct survey *values, enum pattern_outcome pattern, char *workspace)
{
    const struct hearing *hearing = values->hearing;
    struct noise_change noise = compare_noise(hearing, values->coverage);
    enum roots_lack lack = lack_of_roots(values);
    hearing->result->noise_ratio = noise.ratio;
    if (values->differs || pattern == PATTERN_FOUND) {
        hearing->result->change = PARITY_CHANGE_BRIGHTNESS;
        sequential_conclude(values, pattern);
        return;
    }
    if (lack) {
        warn(hearing, (struct warning){CAVEAT_VALUES_ONLY, .figures = {lack}});
        sequential_conclude(values, pattern);
        return;
    }
    double ref_samples = samples_in_push(hearing->ref), test_samples = samples_in_push(hearing->test);
    if (direction_beyond(test_samples / ref_samples, OTHER_SAMPLES))
        warn(hearing, (struct warning){CAVEAT_OTHER_SAMPLES, .figures = {ref_samples, test_samples}});
    struct survey roots;
    survey_roots(&roots, values, workspace);
    if (roots.differs)
        fail_by_roots(&roots, values, noise, pattern);
    else
        conclude_by_nearer(&roots, values, pattern);
}
