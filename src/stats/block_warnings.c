/* The situations in which the block method misleads. Its verdict stays as defined. */
#include <math.h>

#include "stats/block.h"
#include "stats/diagnosis.h"
#include "stats/result.h"

#define NOTABLE_CHANCE 0.05 /* expected failures of a correct furnace */
#define UNEQUAL_NOISE 2     /* ratio of variances */
#define BEYOND_CHANCE 1e-6  /* the chance that any block is as far out */
#define FEW_BLOCKS 3
#define FAR_OUT 2 /* times the limit of z */

static double two_sided_tail(double z)
{
    return erfc(z / M_SQRT2);
}

static void warn_of_noise(const struct hearing *hearing, enum side side, double independent, bool unequal)
{
    if (!plane_on(hearing, side))
        return;
    struct diagnosis found = diagnose(plane_on(hearing, side), hearing->selection, independent);
    if (found.correlated)
        warn(hearing, (struct warning){CAVEAT_CORRELATED, side, {found.variance_ratio}});
    if (found.fireflies && unequal)
        warn(hearing, (struct warning){CAVEAT_FIREFLIES, side, {found.skewness}});
}

static void warn_of_weak_pass(const struct hearing *hearing, const struct block_evidence *evidence)
{
    const parity_question *question = hearing->question;
    const parity_result *result = hearing->result;
    double tolerance = question->tolerance > 0 ? question->tolerance : COMPARE_TOLERANCE;
    double brightest = hearing->magnitude, visible = hearing->magnitude > 0 ? 0 : result->visible_image;
    for (size_t c = 0; c < 3; c++) {
        double ref = result->ref_mean[c], test = result->test_mean[c];
        brightest = MAX(brightest, MAX(fabs(ref), fabs(test)));
        if (hearing->magnitude > 0)
            visible = MAX(visible, (result->upper[c] - result->difference[c]) * difference_unit(ref, test) /
                                       hearing->magnitude);
    }

    if (evidence->noisy_share < 0.5 && brightest < 1 && question->z * question->floor > tolerance * brightest)
        warn(hearing, (struct warning){CAVEAT_DARK, .figures = {brightest}});
    else if (evidence->rounding > tolerance && hearing->magnitude == 0)
        warn(hearing, (struct warning){CAVEAT_HALF, .figures = {evidence->rounding}});
    else if (result->verdict == PARITY_PASS && visible > tolerance)
        warn(hearing, (struct warning){CAVEAT_FEW_SAMPLES});

    double side = result->block;
    if (result->verdict == PARITY_PASS && result->failed > 0 &&
        3 * (double)result->blocks * two_sided_tail(result->worst_z) < BEYOND_CHANCE)
        warn(hearing,
             (struct warning){CAVEAT_ALLOWANCE, .figures = {result->worst_bx * side, result->worst_by * side,
                                                            result->worst_z}});
}

/* A block that lacks its rare bright samples is too dark and seems too sure of it. Nothing in the job shows
 * what it lacks, so any fail that a few such blocks could explain is in doubt. */
static bool is_narrow_fail(const struct hearing *hearing)
{
    const parity_result *result = hearing->result;
    double limit = hearing->question->z;
    return result->failed > result->allowed && result->failed <= 2 * result->allowed + FEW_BLOCKS &&
           result->worst_z < FAR_OUT * limit && !(result->image_z > limit);
}

void warn_of_block_method(const struct hearing *hearing, const struct block_evidence *evidence)
{
    const parity_result *result = hearing->result;
    double by_chance =
        3 * (double)result->blocks * evidence->noisy_share * two_sided_tail(hearing->question->z);
    if (by_chance >= NOTABLE_CHANCE && by_chance >= 0.5 * (double)result->allowed)
        warn(hearing, (struct warning){CAVEAT_CHANCE, .figures = {by_chance}});

    double variances[] = {evidence->ref_variance, evidence->test_variance};
    double samples[] = {(double)result->ref_samples, (double)result->test_samples};
    bool unequal = MAX(variances[0], variances[1]) > UNEQUAL_NOISE * MIN(variances[0], variances[1]) ||
                   MAX(samples[0], samples[1]) > UNEQUAL_NOISE * MIN(samples[0], samples[1]);
    warn_of_noise(hearing, SIDE_REF, variances[SIDE_REF], unequal);
    warn_of_noise(hearing, SIDE_TEST, variances[SIDE_TEST], unequal);
    if (hearing->findings->warning_count == 0 && is_narrow_fail(hearing))
        warn(hearing, (struct warning){CAVEAT_NARROW_FAIL});
    warn_of_weak_pass(hearing, evidence);
}
