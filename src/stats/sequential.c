#include "stats/sequential.h"

#include <math.h>

#include "stats/estimate_pictures.h"
#include "stats/patterns.h"
#include "stats/regression.h"
#include "stats/rounding.h"
#include "stats/sequential_verdict.h"

#define SIGNED_SIZE 0.01 /* of signed data's magnitude; the floor is then above a float's rounding */
/* A correct picture can be off by its rounding, its bounds reach as far again, and its noise needs room too.
 */
#define ROUNDINGS_TOLERATED 3

size_t sequential_workspace_bytes(const parity_question *question, uint32_t width, uint32_t height)
{
    struct grid grid;
    grid_init(&grid, width, height);
    size_t roots = question->method == PARITY_REGRESSION ? regression_workspace_bytes(&grid) : 0;
    return grid.cells * sizeof(double) + survey_workspace_bytes(&grid) +
           MAX(roots, patterns_workspace_bytes());
}

/* Of the false-alarm budget, for the cells of the values. */
static double values_share(const parity_question *question)
{
    return 1 - PATTERN_SHARE - (question->method == PARITY_REGRESSION ? ROOTS_SHARE : 0);
}

double sequential_past_bound(const struct query *query, const struct milestone *ref,
                             const struct milestone *test, size_t channel)
{
    if (test->pushes < SEQUENTIAL_MIN_PUSHES || (ref && ref->pushes < SEQUENTIAL_MIN_PUSHES))
        return NAN;
    double ref_variance = ref ? ref->variance[channel] : 0,
           ref_dof = ref ? (double)ref->pushes - 1 : INFINITY;
    double dof = combined_dof(ref_variance, ref_dof, test->variance[channel], (double)test->pushes - 1);
    double z_squared =
        boundary_squared(2 * (double)MAX(test->pushes, ref ? ref->pushes : 0),
                         query->question->alpha * values_share(query->question) / 3 * WHOLE_SHARE);
    double size = fabs(test->mean[channel]);
    return sqrt(student_squared(z_squared, dof) * (ref_variance + test->variance[channel])) +
           BOUNDS_FLOOR * size + rounding_error(query->ref, size) + rounding_error(query->test, size);
}

static bool can_be_paired(const struct hearing *hearing, enum side side)
{
    const struct accumulator *job = plane_on(hearing, side)->job;
    if (job->pairs || job->weights.count == 0)
        return true;
    conclude(hearing, PARITY_UNDECIDED, (struct conclusion){REASON_NO_PAIR_INDICES, side});
    return false;
}

static double tolerance_of(const parity_question *question)
{
    return question->tolerance > 0 ? question->tolerance
           : question->ref         ? COMPARE_TOLERANCE
                                   : FURNACE_TOLERANCE;
}

static void estimate_sides(struct survey *values)
{
    const struct hearing *hearing = values->hearing;
    const parity_question *question = hearing->question;
    const struct coverage *coverage = values->coverage;
    struct estimate *ref = &values->ref, *test = &values->test;
    if (question->paired) {
        estimate_pairs(ref, test, hearing, coverage, values->scratch);
    } else {
        if (hearing->ref)
            estimate_plane(ref, hearing->ref, coverage, question);
        else
            estimate_constant(ref, coverage, question->expected);
        estimate_plane(test, hearing->test, coverage, question);
        estimate_picture(ref, hearing->ref, test, hearing->test, hearing, coverage);
        estimate_picture(test, hearing->test, ref, hearing->ref, hearing, coverage);
    }
    survey_find_jumps(values, hearing->ref && !question->paired);
    estimate_borrow(ref, test, coverage->grid, lent_share(hearing->test, hearing->ref));
    estimate_borrow(test, ref, coverage->grid, lent_share(hearing->ref, hearing->test));
}

static void set_tolerance(struct survey *values, double tolerance)
{
    const struct hearing *hearing = values->hearing;
    values->tolerance = values->result->tolerance = tolerance;
    values->least_size = MAX(hearing->question->abs_tolerance / tolerance, SIGNED_SIZE * hearing->magnitude);
}

static void allow_for_rounding(struct survey *values)
{
    size_t whole = values->coverage->whole;
    estimate_rounding(values->rounding, values->hearing, values->coverage, values->scratch);
    values->rounded = true;
    for (size_t c = 0; c < 3; c++)
        values->whole_rounding = MAX(values->whole_rounding,
                                     values->rounding[3 * whole + c] / survey_brightness(values, whole, c));
    if (values->hearing->question->tolerance == 0)
        set_tolerance(values, MAX(values->tolerance,
                                  MIN(ROUNDINGS_TOLERATED * values->whole_rounding, COMPARE_TOLERANCE)));
}

static enum pattern_outcome look_for_patterns(const struct survey *values, void *workspace)
{
    const struct hearing *hearing = values->hearing;
    double alpha = hearing->question->alpha * PATTERN_SHARE * hearing->test->width / hearing->channels;
    return values->differs ? PATTERN_ABSENT : patterns_judge(hearing, alpha, workspace);
}

int sequential_judge(const struct hearing *hearing, struct error *err)
{
    const parity_question *question = hearing->question;
    const struct grid *grid = &hearing->test->job->grid;
    parity_result *result = hearing->result;
    bool regression = question->method == PARITY_REGRESSION;
    clear_z_map(hearing, grid->levels);
    if ((regression && !regression_applies(hearing)) ||
        (question->paired && (!can_be_paired(hearing, SIDE_REF) || !can_be_paired(hearing, SIDE_TEST))))
        return err->code = PARITY_EINVAL;

    struct coverage coverage;
    char *workspace = hearing->workspace;
    coverage_init(&coverage, grid, hearing->selection,
                  workspace_take(&workspace, grid->cells, sizeof(double)));
    if (coverage.peers[0] == 0)
        return error_set(err, PARITY_EINVAL,
                         "the sequential method judges whole 8x8 blocks, and the region and mask cover none");
    result->pixels = (uint64_t)coverage.pixels[coverage.whole];
    result->tolerance = tolerance_of(question);
    if (!sequential_can_start(hearing))
        return PARITY_OK;

    struct survey values;
    survey_init(&values, hearing, &coverage, &workspace);
    values.alpha = question->alpha * values_share(question) / hearing->channels;
    estimate_sides(&values);
    set_tolerance(&values, result->tolerance);
    if (either_is_rounded(hearing))
        allow_for_rounding(&values);
    survey_run(&values);
    enum pattern_outcome pattern = look_for_patterns(&values, workspace);
    if (regression)
        regression_conclude(&values, pattern, workspace);
    else
        sequential_conclude(&values, pattern);
    sequential_mind_dark(&values, pattern);
    sequential_warn(&values);
    return PARITY_OK;
}
