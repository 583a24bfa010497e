#include "stats/diagnosis.h"

#include <inttypes.h>
#include <math.h>

#include "stats/result.h"

#define CORRELATED_RATIO 1.3 /* from here on, a z of 4.5 is ten times as common */
#define FIREFLY_SKEWNESS 0.5
#define STANDARD_ERRORS 4 /* past a threshold, so that chance raises no warning */
#define FLAT 1e-4
#define CANCELLED_SHARE 1e-3

static size_t common_factor(size_t a, size_t b)
{
    return b ? common_factor(b, a % b) : a;
}

size_t diagnosis_stride(const struct selection *selection, const struct level *blocks)
{
    size_t selected = selection->everything
                          ? (size_t)blocks->columns * blocks->rows
                          : divide_up(selection->pixels, (size_t)blocks->side * blocks->side);
    size_t stride = divide_up(selected, DIAGNOSIS_SAMPLE);
    while (common_factor(stride, blocks->columns) != 1)
        stride++;
    return stride;
}

/* A gain common to the whole picture hides in each block's own noise, and shows only here. */
static void diagnose_whole_picture(const struct accumulator *accumulator, struct diagnosis *found)
{
    const struct ledger *ledger = &accumulator->ledger;
    const struct milestone *now = &ledger->milestones[ledger->milestone_count - 1];
    double spread = (now->variance[0] + now->variance[1] + now->variance[2]) / 3;
    double error = now->noise * (fabs(now->mean[0]) + fabs(now->mean[1]) + fabs(now->mean[2])) / 3;
    if (!(error > 0) || now->mean[0] < 0 || now->mean[1] < 0 || now->mean[2] < 0)
        return;
    double ratio = spread * accumulator->grid.width * accumulator->grid.height / (error * error);
    /* Wilson and Hilferty (1931): the cube root of a chi-square over its dof is nearly normal. */
    double variance = 2 / (9 * (double)(now->pushes - 1));
    if (cbrt(ratio / CORRELATED_RATIO) > 1 - variance + STANDARD_ERRORS * sqrt(variance) &&
        !found->correlated) {
        found->correlated = true;
        found->variance_ratio = ratio;
    }
}

struct diagnosis diagnose(const struct accumulator *accumulator, const struct selection *selection)
{
    const struct grid *grid = &accumulator->grid;
    const struct weights *weights = &accumulator->weights;
    struct diagnosis found = {0};
    if (weights->count < 2)
        return found;

    double scales = variance_scale(PARITY_BATCHES, weights) / variance_scale(accumulator->kind, weights);
    double pushes = (double)weights->count, values = 0;
    for (size_t block = 0, stride = diagnosis_stride(selection, grid->levels); block < grid->blocks;
         block += stride) {
        uint32_t x = (uint32_t)block % grid->levels[0].columns, y = (uint32_t)block / grid->levels[0].columns;
        if (!selection_covers(selection, grid, x, y))
            continue;
        double pixels = cell_pixels(grid, grid->levels, x, y);
        for (size_t i = 3 * block; i < 3 * block + 3; i++) {
            double m2 = accumulator->cells.m2[i], independent = accumulator->blocks.m2[i];
            /* Noise at the level of rounding says nothing. */
            if (m2 <= 0 || independent <= 1e-12 * accumulator->blocks.square[i] * (double)weights->total)
                continue;
            found.variance_ratio += m2 * scales * pixels * pixels / independent;
            found.skewness += accumulator->cells.m3[i] / m2 * sqrt((double)weights->total / m2);
            values++;
        }
    }
    if (values == 0)
        return found;

    double blocks = values / 3; /* channels share their noise */
    found.variance_ratio /= values;
    found.skewness /= values;
    found.correlated =
        found.variance_ratio > CORRELATED_RATIO + STANDARD_ERRORS * sqrt(2 / ((pushes - 1) * blocks));
    found.fireflies = found.skewness > MAX(FIREFLY_SKEWNESS, STANDARD_ERRORS * sqrt(6 / (pushes * blocks)));
    if (selection->everything && accumulator->ledger.milestone_count > 0)
        diagnose_whole_picture(accumulator, &found);
    return found;
}

/* One frame again and again is honest only if it has no noise, which shows when it is flat. */
static bool is_plainly_noise_free(const struct accumulator *side)
{
    const double *means = side->cells.mean;
    bool flat = side->incidents.repeated + 1 == side->weights.count;
    for (size_t i = 3; flat && i < 3 * side->grid.blocks; i++)
        flat = fabs(means[i] - means[i % 3]) <= FLAT * fabs(means[i % 3]);
    return flat;
}

static void warn_of_side(const char *name, const struct accumulator *side, parity_result *result)
{
    if (!side)
        return;
    const struct incidents *incidents = &side->incidents;
    if (looks_like_running_averages(side)) {
        result_warn(result, "progressive", "the pushes to %s " RUNNING_AVERAGES_ADVICE, name);
        result_qualify(result, "; but the pushes look like running averages, so do not trust this");
    }
    if (incidents->repeated && !is_plainly_noise_free(side))
        result_warn(result, "repeated",
                    "%" PRIu64 " of the %" PRIu64
                    " pushes to %s repeat an earlier frame; unless the scene is "
                    "noise-free, the same seed was used twice, which hides noise and causes false alarms",
                    incidents->repeated, side->weights.count, name);
    if (incidents->lossy)
        result_warn(result, "lossy",
                    "%" PRIu64
                    " of the pushes to %s went through lossy compression, which can shift the mean "
                    "(DWAA and B44 by about 0.07%%); save with ZIP or PIZ",
                    incidents->lossy, name);
    double values = 3.0 * side->grid.width * side->grid.height * (double)side->weights.count;
    if ((double)incidents->cancelled > CANCELLED_SHARE * values)
        result_warn(
            result, "cancellation",
            "%s of the sums pushed to %s give a negative variance: it was lost to float32 cancellation, or "
            "the squares belong to other sums; sum in double",
            percent((double)incidents->cancelled / values).text, name);
}

/* Looks for the test's oldest and newest frames among the reference's. */
static bool share_frames(const struct ledger *ref, const struct ledger *test)
{
    return test->fingerprint_count > 1 && ref->fingerprint_count > 1 &&
           (ledger_has_fingerprint(ref, test->fingerprints[0]) ||
            ledger_has_fingerprint(ref, test->fingerprints[test->fingerprint_count - 1]));
}

void warn_of_inputs(const struct query *query, parity_result *result)
{
    const parity_question *question = query->question;
    warn_of_side(question->ref, query->ref, result);
    warn_of_side(question->test, query->test, result);
    if (query->ref && !question->paired && share_frames(&query->ref->ledger, &query->test->ledger))
        result_warn(
            result, "shared_frames",
            "%s and %s hold identical frames, so they are not independent; use other seeds, or --paired",
            question->ref, question->test);
}
