#include "stats/sequential.h"

#include <float.h>
#include <math.h>

#include "stats/diagnosis.h"
#include "stats/estimate.h"
#include "stats/regions.h"
#include "stats/result.h"

#define WHOLE_SHARE 0.4 /* of the false-alarm budget, for the whole picture's cell */
#define PASS_ALPHA 0.01 /* a pass needs every cell, so this needs no splitting */
#define FLOOR 1e-4      /* a relative difference that never counts */
#define MAX_WIDENING 20 /* of the tolerance, for small cells */

struct judge {
    const struct query *query;
    struct coverage coverage;
    struct estimate ref, test;
    double typical[3]; /* the median block's brightness */
    double looks, tolerance;
    double *scratch;
    double *explained; /* each cell's total difference that its marked descendants account for */
    struct mark *marks;
    struct sequential_evidence evidence;
};

/* Two arrays over the grid, and for small grids the two padded rows of estimate_jumps. */
static size_t scratch_doubles(const struct grid *grid)
{
    return 2 * (3 * (grid->cells + grid->levels[0].columns + 2));
}

size_t sequential_workspace_bytes(uint32_t width, uint32_t height)
{
    struct grid grid;
    grid_init(&grid, width, height);
    size_t doubles = (3 * (2 * ESTIMATE_ARRAYS + 1) + 1) * grid.cells + scratch_doubles(&grid);
    return doubles * sizeof(double) + grid.cells * sizeof(struct mark);
}

/* The square of Robbins' (1970) normal-mixture boundary, in standard errors. */
static double boundary_squared(double looks, double alpha)
{
    return (1 + 1 / looks) * (log1p(looks) - 2 * log(alpha));
}

/* The square of the Student's t that has about the same tail. */
static double student_squared(double z_squared, double dof)
{
    return dof * expm1(z_squared / (dof - 0.5));
}

/* Bernstein's form: a rare jump adds a term that is linear in the boundary's square. */
static double half_width(double z_squared, double spread_squared, double jump)
{
    double linear = z_squared * jump / 2;
    return linear + sqrt(linear * linear + spread_squared);
}

/* Welch and Satterthwaite, and never below the smaller side's. */
static double combined_dof(double a, double a_dof, double b, double b_dof)
{
    double dof = ratio_or_zero((a + b) * (a + b), a * a / a_dof + b * b / b_dof);
    return MAX(MIN(a_dof, b_dof), dof);
}

double sequential_past_bound(const struct milestone *ref, const struct milestone *test, size_t channel,
                             double alpha)
{
    if (test->pushes < SEQUENTIAL_MIN_PUSHES || (ref && ref->pushes < SEQUENTIAL_MIN_PUSHES))
        return NAN;
    double ref_variance = ref ? ref->variance[channel] : 0,
           ref_dof = ref ? (double)ref->pushes - 1 : INFINITY;
    double dof = combined_dof(ref_variance, ref_dof, test->variance[channel], (double)test->pushes - 1);
    double z_squared =
        boundary_squared(2 * (double)MAX(test->pushes, ref ? ref->pushes : 0), alpha / 3 * WHOLE_SHARE);
    return sqrt(student_squared(z_squared, dof) * (ref_variance + test->variance[channel])) +
           FLOOR * fabs(test->mean[channel]);
}

static void widen_for_skew(struct judge *judge)
{
    const struct grid *grid = judge->coverage.grid;
    const double *ref = judge->ref.mean, *test = judge->test.mean;
    for (size_t c = 0; c < 3; c++) {
        size_t count = 0;
        for (size_t block = 0, i = c; block < grid->blocks; block++, i += 3) {
            judge->scratch[count] = MAX(fabs(ref[i]), fabs(test[i]));
            count += judge->scratch[count] > 0 && judge->coverage.pixels[block] > 0;
        }
        judge->typical[c] = count ? median(judge->scratch, count) : 1;
    }
    double *bright = judge->explained;
    for (size_t cell = 0; cell < grid->cells; cell++)
        for (size_t c = 0, i = 3 * cell; c < 3; c++, i++)
            bright[i] = MAX(1, MIN(fabs(ref[i]), fabs(test[i])) / judge->typical[c]);
    if (judge->query->ref && !judge->query->question->paired)
        estimate_jumps(&judge->ref, &judge->coverage, bright, judge->scratch);
    estimate_jumps(&judge->test, &judge->coverage, bright, judge->scratch);
}

/* One cell and channel. The true difference lies within delta - below and delta + above. */
struct finding {
    double delta, size, variance, ref_variance;
    double below, above; /* at this cell's share of the false-alarm budget */
    double largest;      /* the largest difference, either way, that a pass must allow for */
};

static struct finding examine(const struct judge *judge, size_t i, double fail_z2, double pass_z2)
{
    const struct estimate *ref = &judge->ref, *test = &judge->test;
    double ref_jump = MAX(ref->up[i], ref->down[i]), test_jump = MAX(test->up[i], test->down[i]);
    double dof = combined_dof(ref->variance[i], ref->dof[i], test->variance[i], test->dof[i]);
    double independent_dof =
        combined_dof(ref->independent[i], ref->dof[i], test->independent[i], test->dof[i]);
    dof = MIN(dof, independent_dof);

    struct finding found = {.delta = test->mean[i] - ref->mean[i],
                            .size = MAX(fabs(ref->mean[i]), fabs(test->mean[i])),
                            .ref_variance = MAX(ref->variance[i], ref_jump * ref_jump)};
    found.variance = found.ref_variance + MAX(test->variance[i], test_jump * test_jump);
    /* An upward event that the reference has not yet met makes the difference look too high. */
    double jump_below = MAX(ref->up[i], test->down[i]), jump_above = MAX(test->up[i], ref->down[i]);
    double fail_spread = student_squared(fail_z2, dof) * found.variance;
    double pass_spread = student_squared(pass_z2, dof) * found.variance;
    found.below = half_width(fail_z2, fail_spread, jump_below) + FLOOR * found.size;
    found.above = half_width(fail_z2, fail_spread, jump_above) + FLOOR * found.size;
    double lowest = half_width(pass_z2, pass_spread, jump_below) - found.delta;
    double highest = half_width(pass_z2, pass_spread, jump_above) + found.delta;
    found.largest = MAX(lowest, highest);
    return found;
}

/* Marks a cell that differs, unless the cells inside it already account for that. */
static void locate(struct judge *judge, const struct level *level, uint32_t x, uint32_t y, size_t c,
                   const struct finding *found, bool differs)
{
    size_t cell = cell_at(level, x, y), i = 3 * cell + c, children[4];
    double explained = 0, pixels = judge->coverage.pixels[cell];
    for (int k = level->first ? cell_children(level - 1, x, y, children) : 0; k-- > 0;)
        explained += judge->explained[3 * children[k] + c];
    double bound = found->delta > 0 ? found->below : found->above;
    if (differs && fabs(found->delta - explained / pixels) > bound) {
        explained = found->delta * pixels;
        float clarity = (float)MIN(fabs(found->delta) / bound, FLT_MAX);
        double unit = difference_unit(judge->ref.mean[i], judge->test.mean[i]);
        if (clarity > judge->marks[cell].clarity)
            judge->marks[cell] = (struct mark){clarity, (float)(found->delta / unit), (uint32_t)c};
    }
    judge->explained[i] = explained;
}

static void report_whole(const struct judge *judge, size_t c, const struct finding *found,
                         parity_result *result)
{
    size_t i = 3 * judge->coverage.whole + c;
    double unit = difference_unit(judge->ref.mean[i], judge->test.mean[i]);
    result->ref_mean[c] = judge->ref.mean[i];
    result->test_mean[c] = judge->test.mean[i];
    result->difference[c] = found->delta / unit;
    result->lower[c] = (found->delta - found->below) / unit;
    result->upper[c] = (found->delta + found->above) / unit;
}

static double cell_tolerance(const struct judge *judge, double pixels)
{
    double widening = sqrt(judge->coverage.pixels[judge->coverage.whole] / pixels);
    return judge->tolerance * MIN(widening, MAX_WIDENING);
}

static void judge_level(struct judge *judge, uint32_t l, parity_result *result)
{
    const struct coverage *coverage = &judge->coverage;
    const struct level *level = &coverage->grid->levels[l];
    const parity_question *question = judge->query->question;
    bool top = l == coverage->top, must_pass = top || level->side >= question->finest;
    double share = top ? WHOLE_SHARE : (1 - WHOLE_SHARE) / coverage->top / (double)coverage->peers[l];
    double fail_z2 = boundary_squared(judge->looks, question->alpha / 3 * share);
    double pass_z2 = boundary_squared(judge->looks, PASS_ALPHA);
    parity_scale scale = {.cell = level->side, .tolerance = INFINITY};
    size_t sampled = 0, seen = 0, stride = divide_up(coverage->peers[l], DIAGNOSIS_SAMPLE) | 1;

    for (uint32_t y = 0; y < level->rows; y++) {
        for (uint32_t x = 0; x < level->columns; x++) {
            size_t cell = cell_at(level, x, y);
            if (coverage->pixels[cell] == 0)
                continue;
            double tolerance = cell_tolerance(judge, coverage->pixels[cell]);
            bool any_differs = false, sample = seen++ % stride == 0;
            for (size_t c = 0, i = 3 * cell; c < 3; c++, i++) {
                struct finding found = examine(judge, i, fail_z2, pass_z2);
                bool differs = found.delta > found.below || -found.delta > found.above;
                double brightness = MAX(found.size, judge->typical[c]), bound = found.largest / brightness;
                any_differs |= differs;
                scale.bound = MAX(scale.bound, bound);
                /* Written so that a NaN bound can never pass. */
                double excess = bound <= DBL_MAX ? bound / tolerance : INFINITY;
                scale.excess = MAX(scale.excess, excess);
                if (must_pass && excess > judge->evidence.excess) {
                    judge->evidence.excess = excess;
                    judge->evidence.ref_share = ratio_or_zero(found.ref_variance, found.variance);
                }
                if (differs || l > 0)
                    locate(judge, level, x, y, c, &found, differs);
                if (sample)
                    judge->scratch[sampled++] = MAX(found.below, found.above) / brightness;
                if (top)
                    report_whole(judge, c, &found, result);
                if (l == 0 && judge->query->z_map)
                    judge->query->z_map[i] =
                        (float)ratio_or_zero(found.delta, hypot(sqrt(found.variance), FLOOR * found.size));
            }
            scale.differ += any_differs;
            scale.tolerance = MIN(scale.tolerance, tolerance);
        }
    }
    scale.visible = median(judge->scratch, sampled);
    result->scales[result->scale_count++] = scale;
}

static int check_paired(const char *name, const struct accumulator *side, struct error *err)
{
    if (side->pairs || side->weights.count == 0)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL, "%s has no pair indices; push it with --paired, or set pair_index",
                     name);
}

int sequential_judge(const struct query *query, const struct selection *selection, parity_result *result,
                     struct error *err)
{
    const parity_question *question = query->question;
    const struct grid *grid = &query->test->grid;
    if (question->paired &&
        (check_paired(question->ref, query->ref, err) || check_paired(question->test, query->test, err)))
        return err->code;

    struct judge judge = {.query = query, .tolerance = question_tolerance(question)};
    char *workspace = query->workspace;
    coverage_init(&judge.coverage, grid, selection, workspace_take(&workspace, grid->cells, sizeof(double)));
    if (judge.coverage.peers[0] == 0)
        return error_set(err, PARITY_EINVAL,
                         "the sequential method judges whole 8x8 blocks, and the region and mask cover none");
    result->pixels = (uint64_t)judge.coverage.pixels[judge.coverage.whole];
    result->tolerance = judge.tolerance;
    if (!sequential_can_start(query, result))
        return PARITY_OK;

    estimate_take(&judge.ref, grid, &workspace);
    estimate_take(&judge.test, grid, &workspace);
    judge.scratch = workspace_take(&workspace, scratch_doubles(grid), sizeof(double));
    judge.explained = workspace_take(&workspace, 3 * grid->cells, sizeof(double));
    judge.marks = workspace_take(&workspace, grid->cells, sizeof(struct mark));
    if (question->paired) {
        estimate_pairs(&judge.ref, &judge.test, query, &judge.coverage, judge.scratch);
    } else {
        if (query->ref)
            estimate_job(&judge.ref, query->ref, &judge.coverage, question, judge.scratch);
        else
            estimate_constant(&judge.ref, &judge.coverage, question->expected);
        estimate_job(&judge.test, query->test, &judge.coverage, question, judge.scratch);
    }
    widen_for_skew(&judge);
    judge.looks = 2 * MAX(judge.ref.looks, judge.test.looks);
    judge.evidence.peak = MAX(judge.ref.peak, judge.test.peak);

    memset(judge.explained, 0, 3 * grid->cells * sizeof(double));
    memset(judge.marks, 0, grid->cells * sizeof(struct mark));
    for (uint32_t l = 0; l <= judge.coverage.top; l++)
        judge_level(&judge, l, result);
    struct region_list regions = {result};
    for (uint32_t l = judge.coverage.top + 1; l-- > 0;)
        if (result->scales[l].differ)
            regions_add(&regions, &grid->levels[l], judge.marks + grid->levels[l].first);
    sequential_conclude(query, selection, &judge.evidence, result);
    return PARITY_OK;
}
