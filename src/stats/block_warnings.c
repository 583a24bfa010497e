/* The situations in which the block method misleads. Its verdict stays as defined. */
#include <inttypes.h>
#include <math.h>

#include "stats/block.h"
#include "stats/diagnosis.h"
#include "stats/result.h"

#define USE_SEQUENTIAL "--method sequential allows for this"
#define NOTABLE_CHANCE 0.05 /* expected failures of a correct furnace */
#define UNEQUAL_NOISE 2     /* ratio of variances */
#define BEYOND_CHANCE 1e-6  /* the chance that any block is as far out */

static double two_sided_tail(double z)
{
    return erfc(z / M_SQRT2);
}

static void warn_of_noise(const char *name, const struct accumulator *side, const struct selection *selection,
                          double independent, bool unequal, parity_result *result)
{
    if (!side)
        return;
    struct diagnosis found = diagnose(side, selection, independent);
    if (found.correlated)
        result_warn(
            result, "correlated",
            "the pixels of %s are correlated (splatting, denoising, shared random numbers): its means vary "
            "%.1f times as much as independent pixels allow, which causes false alarms; " USE_SEQUENTIAL,
            name, sqrt(found.variance_ratio));
    if (found.fireflies && unequal)
        result_warn(
            result, "fireflies",
            "%s has fireflies (skewness %.1f) and the two sides' noise is unequal, which causes false "
            "alarms; " USE_SEQUENTIAL,
            name, found.skewness);
}

static void warn_of_weak_pass(const parity_question *question, const struct block_evidence *evidence,
                              parity_result *result)
{
    double tolerance = question->tolerance > 0 ? question->tolerance : COMPARE_TOLERANCE;
    double brightest = 0;
    for (size_t c = 0; c < 3; c++)
        brightest = MAX(brightest, MAX(fabs(result->ref_mean[c]), fabs(result->test_mean[c])));

    if (evidence->noisy_share < 0.5 && brightest < 1 && question->z * question->floor > tolerance * brightest)
        result_warn(result, "dark",
                    "the picture is so dark (mean %s) that the floor of %s dominates and hides differences; "
                    "lower --floor, or use --method sequential, which is relative",
                    number(brightest, 3).text, number(question->floor, 6).text);
    else if (evidence->rounding > tolerance)
        warn_of_rounding(evidence->rounding, result);
    else if (result->verdict == PARITY_PASS && result->visible_image > tolerance)
        result_warn(result, "few_samples",
                    "too few samples to see a difference under %s, so this pass says little; "
                    "--method sequential stays undecided until it can tell",
                    percent(result->visible_image).text);

    if (result->verdict == PARITY_PASS && result->failed > 0 &&
        3 * (double)result->blocks * two_sided_tail(result->worst_z) < BEYOND_CHANCE)
        result_warn(result, "allowance",
                    "this pass rests on the allowance for failed blocks: the one at (%u, %u) has z = %s, "
                    "far beyond chance; --max-fail 0 or --method sequential would fail it",
                    (uint32_t)result->worst_bx * result->block, (uint32_t)result->worst_by * result->block,
                    number(result->worst_z, 3).text);
}

void warn_of_block_method(const struct query *query, const struct selection *selection,
                          const struct block_evidence *evidence, parity_result *result)
{
    const parity_question *question = query->question;
    double by_chance = 3 * (double)result->blocks * evidence->noisy_share * two_sided_tail(question->z);
    if (by_chance >= NOTABLE_CHANCE && by_chance >= 0.5 * (double)result->allowed)
        result_warn(result, "chance",
                    "with %" PRIu64 " blocks, about %s are expected to fail by chance alone, and %" PRIu64
                    " may; " USE_SEQUENTIAL,
                    result->blocks, number(by_chance, 2).text, result->allowed);

    double variances[] = {evidence->ref_variance, evidence->test_variance};
    double samples[] = {(double)result->ref_samples, (double)result->test_samples};
    bool unequal = MAX(variances[0], variances[1]) > UNEQUAL_NOISE * MIN(variances[0], variances[1]) ||
                   MAX(samples[0], samples[1]) > UNEQUAL_NOISE * MIN(samples[0], samples[1]);
    warn_of_noise(question->ref, query->ref, selection, variances[0], unequal, result);
    warn_of_noise(question->test, query->test, selection, variances[1], unequal, result);
    warn_of_weak_pass(question, evidence, result);
}
