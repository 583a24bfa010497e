#include "stats/efficiency.h"

#include "stats/bounds.h"
#include "stats/noise_level.h"

static bool noise_is_misjudged(const struct findings *findings)
{
    return findings_have(findings, CAVEAT_RUNNING_AVERAGES) || findings_have(findings, CAVEAT_REPEATED) ||
           findings_have(findings, CAVEAT_CANCELLATION) || findings_have(findings, CAVEAT_SEED_BLIND);
}

/* A picture with the variance of one sample has a weight of 1. */
static bool knows_samples(const struct accumulator *job)
{
    return job->noise.origin == PARITY_NOISE_PER_SAMPLE || effort_is_counted(&job->effort, &job->weights);
}

static bool is_timed(const struct accumulator *job)
{
    return effort_is_timed(&job->effort, &job->weights);
}

/* Of the bounds on a job's seconds, on a log scale. NaN for one push. */
static double time_reach_squared(const struct accumulator *job)
{
    double dof = (double)job->weights.count - 1, seconds = job->effort.seconds;
    return student_squared(LEVEL_Z * LEVEL_Z, dof) * job->effort.jitter / dof * (double)job->weights.total /
           (seconds * seconds);
}

static void set_bounded(double ratio, double reach, double *figure, double *lower, double *upper)
{
    if (!isnormal(ratio))
        return;
    *figure = ratio;
    if (!isfinite(reach))
        return;
    *lower = ratio / exponential(reach);
    *upper = ratio * exponential(reach);
}

void efficiency_measure(const struct hearing *hearing, const struct chosen_layer *layer)
{
    const struct accumulator *ref = hearing->ref->job, *test = hearing->test->job;
    parity_result *result = hearing->result;
    bool counted = knows_samples(ref) && knows_samples(test), timed = is_timed(ref) && is_timed(test);
    if (!(counted || timed) || noise_is_misjudged(hearing->findings))
        return;
    struct noise_level ours = noise_level_of(hearing, test, layer->test),
                       theirs = noise_level_of(hearing, ref, layer->ref);
    /* Shared seeds make the two err alike, so that their ratio is surer than this. */
    double ratio = ours.variance / theirs.variance,
           reach_squared = ours.reach * ours.reach + theirs.reach * theirs.reach;
    if (counted)
        set_bounded(sqrt(ratio * (double)test->weights.total / (double)ref->weights.total),
                    sqrt(reach_squared) / 2, &result->sample_noise, &result->sample_noise_lower,
                    &result->sample_noise_upper);
    if (timed)
        set_bounded(ref->effort.seconds / test->effort.seconds / ratio,
                    sqrt(reach_squared + time_reach_squared(ref) + time_reach_squared(test)),
                    &result->efficiency, &result->efficiency_lower, &result->efficiency_upper);
}
