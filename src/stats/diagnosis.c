#include "stats/diagnosis.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "stats/result.h"

#define CORRELATED_RATIO 1.3 /* from here on, a z of 4.5 is ten times as common */
#define FIREFLY_SKEWNESS 0.5
#define STANDARD_ERRORS 4 /* past a threshold, so that chance raises no warning */
#define FLAT 1e-4         /* relative differences below this are a renderer's rounding */
#define BLOCKS_TO_SHOW_NOISE 4
#define CANCELLED_SHARE 1e-3
#define CONCENTRATED 3
#define UNSHARED 0.15 /* correlations of paired batches */
#define SHARED 0.5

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
static void diagnose_whole_picture(const struct accumulator *accumulator, double independent,
                                   struct diagnosis *found)
{
    const struct ledger *ledger = &accumulator->ledger;
    const struct milestone *now = &ledger->milestones[ledger->milestone_count - 1];
    double spread = 0, square = 0;
    for (size_t c = 0; c < 3; c++) {
        spread += now->variance[c];
        square += now->mean[c] * now->mean[c];
    }
    if (!(independent > 0) || spread * (double)now->pushes <= FLAT * FLAT * square)
        return;
    double ratio = spread / independent;
    /* Wilson and Hilferty (1931): the cube root of a chi-square over its dof is nearly normal. */
    double variance = 2 / (9 * (double)(now->pushes - 1));
    if (cbrt(ratio / CORRELATED_RATIO) > 1 - variance + STANDARD_ERRORS * sqrt(variance) &&
        !found->correlated) {
        found->correlated = true;
        found->variance_ratio = ratio;
    }
}

struct diagnosis diagnose(const struct accumulator *accumulator, const struct selection *selection,
                          double independent)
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
            double m2 = accumulator->planes->cells.m2[i], pixel_m2 = accumulator->planes->blocks.m2[i];
            /* Noise at the level of rounding says nothing. */
            if (m2 <= 0 ||
                pixel_m2 <= FLAT * FLAT * accumulator->planes->blocks.square[i] * (double)weights->total)
                continue;
            found.variance_ratio += m2 * scales * pixels * pixels / pixel_m2;
            found.skewness += accumulator->planes->cells.m3[i] / m2 * sqrt((double)weights->total / m2);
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
        diagnose_whole_picture(accumulator, independent, &found);
    return found;
}

void warn_of_rounding(double share, parity_result *result)
{
    result_warn(result, "half",
                "rounding to 16-bit floats can have moved the picture by %s, which hides smaller differences "
                "however many samples there are; save 32-bit floats",
                percent(share).text);
}

/* One frame again and again is honest only if it has no noise, which shows when it is flat. */
static bool is_plainly_noise_free(const struct accumulator *side)
{
    const double *means = side->planes->cells.mean;
    bool flat =
        side->grid.blocks >= BLOCKS_TO_SHOW_NOISE || side->incidents.repeated + 1 == side->weights.count;
    for (size_t i = 3; flat && i < 3 * side->grid.blocks; i++)
        flat = fabs(means[i] - means[i % 3]) <= FLAT * fabs(means[i % 3]);
    return flat;
}

static bool rests_on_unequal_pushes(const parity_question *question, const struct accumulator *side)
{
    bool by_samples =
        side->kind == PARITY_SUMS && (question->method == PARITY_BLOCK || question->independent);
    return !by_samples &&
           (weights_are_lopsided(&side->weights) || ledger_concentration(&side->ledger) > CONCENTRATED);
}

static void warn_of_side(const parity_question *question, const char *name, const struct accumulator *side,
                         parity_result *result)
{
    if (!side)
        return;
    const struct incidents *incidents = &side->incidents;
    if (looks_like_running_averages(side)) {
        result_warn(result, "progressive", "the pushes to %s " RUNNING_AVERAGES_ADVICE, name);
        result_qualify(result, "; but the pushes look like running averages, so do not trust this");
    } else if (rests_on_unequal_pushes(question, side)) {
        result_warn(result, "unequal_weights",
                    "the pushes to %s are very unequal (%" PRIu64
                    " spp in the lightest, %s on average), so fireflies or "
                    "noise that a whole batch shares can cause false alarms; use batches of about one size, "
                    "and check their sample counts",
                    name, side->weights.least,
                    number((double)side->weights.total / (double)side->weights.count, 2).text);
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

static void warn_of_pairing(const struct query *query, parity_result *result)
{
    const struct pairs *ref = query->ref->pairs, *test = query->test->pairs;
    size_t blocks = query->test->grid.blocks;
    struct pair_correlation found = pairs_correlation(ref, 0, test, 0, blocks, 0);
    if (!(found.mean < UNSHARED && found.mean + 3 * found.error < SHARED))
        return;
    char cause[96] = "check that each index has the same seed on both sides";
    for (int shift = -1; shift <= 1; shift += 2) {
        struct pair_correlation shifted = pairs_correlation(ref, 0, test, 0, blocks, shift);
        if (shifted.mean - STANDARD_ERRORS * shifted.error > UNSHARED)
            snprintf(cause, sizeof cause,
                     "the seeds are off by one: the test's batch i matches the reference's i %c 1",
                     shift < 0 ? '-' : '+');
    }
    result_warn(result, "unpaired",
                "the paired batches of %s and %s share little or no noise, so pairing gains nothing; %s",
                query->question->ref, query->question->test, cause);
}

void warn_of_inputs(const struct query *query, parity_result *result)
{
    const parity_question *question = query->question;
    warn_of_side(question, question->ref, query->ref, result);
    warn_of_side(question, question->test, query->test, result);
    if (query->ref && question->paired)
        warn_of_pairing(query, result);
    if (query->ref && !question->paired && share_frames(&query->ref->ledger, &query->test->ledger))
        result_warn(
            result, "shared_frames",
            "%s and %s hold identical frames, so they are not independent; use other seeds, or --paired",
            question->ref, question->test);
}
