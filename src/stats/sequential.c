#include "stats/sequential.h"

#include <float.h>
#include <math.h>

#include "stats/bounds.h"
#include "stats/diagnosis.h"
#include "stats/estimate_pictures.h"
#include "stats/median.h"
#include "stats/regions.h"
#include "stats/result.h"
#include "stats/rounding.h"

#define WHOLE_SHARE 0.4  /* of the false-alarm budget, for the whole picture's cell */
#define PASS_ALPHA 0.01  /* a pass needs every cell, so this needs no splitting */
#define SIGNED_SIZE 0.01 /* of signed data's magnitude; the floor is then above a float's rounding */
#define MAX_WIDENING 20  /* of the tolerance, for small cells */
/* A correct picture can be off by its rounding, its bounds reach as far again, and its noise needs room too.
 */
#define ROUNDINGS_TOLERATED 3

struct judge {
    const struct hearing *hearing;
    struct coverage coverage;
    struct estimate ref, test;
    double typical[3]; /* the median block's brightness */
    double looks, tolerance;
    double least_size; /* that a cell's tolerance and floor are shares of */
    double *scratch;
    double *rounding;  /* of each cell's difference; NULL if neither side was rounded */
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
    size_t doubles = (3 * (2 * ESTIMATE_ARRAYS + 2) + 1) * grid.cells + scratch_doubles(&grid);
    return doubles * sizeof(double) + grid.cells * sizeof(struct mark);
}

double sequential_past_bound(const struct query *query, const struct milestone *ref,
                             const struct milestone *test, size_t channel)
{
    if (test->pushes < SEQUENTIAL_MIN_PUSHES || (ref && ref->pushes < SEQUENTIAL_MIN_PUSHES))
        return NAN;
    double ref_variance = ref ? ref->variance[channel] : 0,
           ref_dof = ref ? (double)ref->pushes - 1 : INFINITY;
    double dof = combined_dof(ref_variance, ref_dof, test->variance[channel], (double)test->pushes - 1);
    double z_squared = boundary_squared(2 * (double)MAX(test->pushes, ref ? ref->pushes : 0),
                                        query->question->alpha / 3 * WHOLE_SHARE);
    double size = fabs(test->mean[channel]);
    return sqrt(student_squared(z_squared, dof) * (ref_variance + test->variance[channel])) +
           BOUNDS_FLOOR * size + rounding_error(query->ref, size) + rounding_error(query->test, size);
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
    if (judge->hearing->ref && !judge->hearing->question->paired)
        estimate_jumps(&judge->ref, &judge->coverage, bright, judge->scratch);
    estimate_jumps(&judge->test, &judge->coverage, bright, judge->scratch);
}

static void allow_for_rounding(struct judge *judge)
{
    const struct coverage *coverage = &judge->coverage;
    estimate_rounding(judge->rounding, judge->hearing, coverage, judge->scratch);
    for (size_t c = 0, i = 3 * coverage->whole; c < 3; c++, i++) {
        double brightness = MAX(MAX(fabs(judge->ref.mean[i]), fabs(judge->test.mean[i])), judge->typical[c]);
        brightness = MAX(brightness, judge->hearing->question->abs_tolerance / judge->tolerance);
        judge->evidence.rounding = MAX(judge->evidence.rounding, judge->rounding[i] / brightness);
    }
    if (judge->hearing->question->tolerance == 0)
        judge->tolerance =
            MAX(judge->tolerance, MIN(ROUNDINGS_TOLERATED * judge->evidence.rounding, COMPARE_TOLERANCE));
}

/* One level of the pyramid, as it is being judged. */
struct level_pass {
    const struct level *level;
    bool top, must_pass, inner_differ; /* inner_differ: on any finer level */
    double pixels, tolerance;          /* of the last cell; most cells are alike */
    size_t until_sample, stride, sampled;
    struct bounds bounds;
    parity_scale scale;
    double largest; /* the scale's bound, as a difference */
};

/* Marks a cell that differs, unless the cells inside it already account for that. */
static void locate(struct judge *judge, const struct level_pass *pass, uint32_t x, uint32_t y, size_t k)
{
    const struct bounds *bounds = &pass->bounds;
    size_t cell = cell_at(pass->level, x, y), c = k % 3, i = 3 * cell + c, children[4];
    double explained = 0, delta = bounds->delta[k], bound = delta > 0 ? bounds->below[k] : bounds->above[k];
    for (int child = pass->inner_differ ? cell_children(pass->level - 1, x, y, children) : 0; child-- > 0;)
        explained += judge->explained[3 * children[child] + c];
    if (fabs(delta) > bound && fabs(delta - explained / pass->pixels) > bound) {
        explained = delta * pass->pixels;
        float clarity = (float)MIN(fabs(delta) / bound, FLT_MAX);
        double unit = difference_unit(judge->ref.mean[i], judge->test.mean[i]);
        judge->evidence.clarity = MAX(judge->evidence.clarity, clarity);
        if (clarity > judge->marks[cell].clarity)
            judge->marks[cell] = (struct mark){clarity, (float)(delta / unit), (uint32_t)c};
    }
    judge->explained[i] = explained;
}

static void report_whole(const struct judge *judge, const struct bounds *bounds, size_t k,
                         parity_result *result)
{
    size_t c = k % 3, i = 3 * judge->coverage.whole + c;
    double unit = difference_unit(judge->ref.mean[i], judge->test.mean[i]);
    result->ref_mean[c] = judge->ref.mean[i];
    result->test_mean[c] = judge->test.mean[i];
    result->difference[c] = bounds->delta[k] / unit;
    result->lower[c] = (bounds->delta[k] - bounds->below[k]) / unit;
    result->upper[c] = (bounds->delta[k] + bounds->above[k]) / unit;
}

static void note_width(struct judge *judge, struct level_pass *pass, size_t k, double brightness)
{
    const struct bounds *bounds = &pass->bounds;
    /* Written so that a bound that is NaN can never pass. */
    double bound = bounds->largest[k] <= DBL_MAX ? bounds->largest[k] / brightness : INFINITY;
    double excess = bound / pass->tolerance;
    pass->scale.bound = MAX(pass->scale.bound, bound);
    pass->largest = MAX(pass->largest, bound * brightness);
    pass->scale.excess = MAX(pass->scale.excess, excess);
    if (pass->must_pass && excess > judge->evidence.excess) {
        judge->evidence.excess = excess;
        judge->evidence.ref_share = ratio_or_zero(bounds->ref_variance[k], bounds->variance[k]);
    }
}

/* The cell's three channels are at `first` in the pass's bounds. */
static void judge_cell(struct judge *judge, struct level_pass *pass, uint32_t x, uint32_t y, size_t first,
                       parity_result *result)
{
    const struct bounds *bounds = &pass->bounds;
    const double *pixels = judge->coverage.pixels;
    size_t cell = cell_at(pass->level, x, y);
    if (pixels[cell] == 0)
        return;
    if (pixels[cell] != pass->pixels) {
        pass->pixels = pixels[cell];
        pass->tolerance =
            judge->tolerance * MIN(sqrt(pixels[judge->coverage.whole] / pixels[cell]), MAX_WIDENING);
        pass->scale.tolerance = MIN(pass->scale.tolerance, pass->tolerance);
    }
    bool any_differs = false, sample = pass->until_sample == 0;
    pass->until_sample = (sample ? pass->stride : pass->until_sample) - 1;
    for (size_t c = 0, k = first; c < 3; c++, k++) {
        bool differs = (bounds->delta[k] > bounds->below[k]) | (-bounds->delta[k] > bounds->above[k]);
        double brightness = MAX(bounds->size[k], judge->typical[c]);
        double delta = bounds->delta[k];
        if (judge->rounding)
            delta = beyond_rounding(delta, judge->rounding[3 * cell + c]);
        any_differs |= differs;
        judge->evidence.any_change |= fabs(delta) > BOUNDS_FLOOR * bounds->size[k];
        note_width(judge, pass, k, brightness);
        if (differs || pass->inner_differ)
            locate(judge, pass, x, y, k);
        if (sample)
            judge->scratch[pass->sampled++] = MAX(bounds->below[k], bounds->above[k]) / brightness;
        if (pass->top)
            report_whole(judge, bounds, k, result);
        if (judge->hearing->z_map && pass->level->first == 0) {
            double floor = BOUNDS_FLOOR * bounds->size[k];
            judge->hearing->z_map[3 * cell + c] =
                (float)ratio_or_zero(delta, sqrt(bounds->variance[k] + floor * floor));
        }
    }
    pass->scale.differ += any_differs;
}

static void judge_level(struct judge *judge, uint32_t l, parity_result *result)
{
    const struct coverage *coverage = &judge->coverage;
    const struct level *level = &coverage->grid->levels[l];
    const parity_question *question = judge->hearing->question;
    struct level_pass pass = {.level = level,
                              .top = l == coverage->top,
                              .must_pass = l == coverage->top || level->side >= question->finest,
                              .stride = divide_up(coverage->peers[l], DIAGNOSIS_SAMPLE) | 1,
                              .scale = {.cell = level->side, .tolerance = INFINITY}};
    for (uint32_t finer = 0; finer < l; finer++)
        pass.inner_differ |= result->scales[finer].differ > 0;
    double share = pass.top ? WHOLE_SHARE : (1 - WHOLE_SHARE) / coverage->top / (double)coverage->peers[l];
    double fail_z_squared =
        boundary_squared(judge->looks, question->alpha / judge->hearing->channels * share);
    double pass_z_squared = boundary_squared(judge->looks, PASS_ALPHA);

    for (uint32_t y = 0; y < level->rows; y++) {
        for (uint32_t x = 0; x < level->columns; x += BOUNDS_RUN / 3) {
            uint32_t cells = MIN(BOUNDS_RUN / 3, level->columns - x);
            bounds_of_run(&judge->ref, &judge->test, 3 * cell_at(level, x, y), 3 * (size_t)cells,
                          fail_z_squared, pass_z_squared, judge->least_size, &pass.bounds);
            if (judge->rounding)
                bounds_widen(&pass.bounds, judge->rounding + 3 * cell_at(level, x, y), 3 * (size_t)cells);
            for (uint32_t k = 0; k < cells; k++)
                judge_cell(judge, &pass, x + k, y, 3 * (size_t)k, result);
        }
    }
    pass.scale.visible = median(judge->scratch, pass.sampled);
    result->scale_delta[result->scale_count] = pass.largest;
    result->scales[result->scale_count++] = pass.scale;
}

static void add_to_region(const void *context, parity_rect part, size_t c, struct region_sums *sums)
{
    const struct judge *judge = context;
    size_t block = cell_at(judge->coverage.grid->levels, part.x / BLOCK_SIDE, part.y / BLOCK_SIDE);
    double pixels = judge->coverage.pixels[block];
    sums->ref += pixels * judge->ref.mean[3 * block + c];
    sums->test += pixels * judge->test.mean[3 * block + c];
    sums->pixels += pixels;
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

int sequential_judge(const struct hearing *hearing, struct error *err)
{
    const parity_question *question = hearing->question;
    const struct selection *selection = hearing->selection;
    const struct grid *grid = &hearing->test->job->grid;
    parity_result *result = hearing->result;
    clear_z_map(hearing, grid->levels);
    if (question->paired && (!can_be_paired(hearing, SIDE_REF) || !can_be_paired(hearing, SIDE_TEST)))
        return err->code = PARITY_EINVAL;

    struct judge judge = {.hearing = hearing, .tolerance = tolerance_of(question)};
    char *workspace = hearing->workspace;
    coverage_init(&judge.coverage, grid, selection, workspace_take(&workspace, grid->cells, sizeof(double)));
    if (judge.coverage.peers[0] == 0)
        return error_set(err, PARITY_EINVAL,
                         "the sequential method judges whole 8x8 blocks, and the region and mask cover none");
    result->pixels = (uint64_t)judge.coverage.pixels[judge.coverage.whole];
    result->tolerance = judge.tolerance;
    if (!sequential_can_start(hearing))
        return PARITY_OK;

    estimate_take(&judge.ref, grid, &workspace);
    estimate_take(&judge.test, grid, &workspace);
    judge.scratch = workspace_take(&workspace, scratch_doubles(grid), sizeof(double));
    judge.explained = workspace_take(&workspace, 3 * grid->cells, sizeof(double));
    judge.marks = workspace_take(&workspace, grid->cells, sizeof(struct mark));
    if (question->paired) {
        estimate_pairs(&judge.ref, &judge.test, hearing, &judge.coverage, judge.scratch);
    } else {
        if (hearing->ref)
            estimate_plane(&judge.ref, hearing->ref, &judge.coverage, question, judge.scratch);
        else
            estimate_constant(&judge.ref, &judge.coverage, question->expected);
        estimate_plane(&judge.test, hearing->test, &judge.coverage, question, judge.scratch);
        estimate_picture(&judge.ref, hearing->ref, &judge.test, hearing->test, hearing, &judge.coverage);
        estimate_picture(&judge.test, hearing->test, &judge.ref, hearing->ref, hearing, &judge.coverage);
    }
    widen_for_skew(&judge);
    estimate_borrow(&judge.ref, &judge.test, grid, lent_share(hearing->test, hearing->ref));
    estimate_borrow(&judge.test, &judge.ref, grid, lent_share(hearing->ref, hearing->test));
    if (either_is_rounded(hearing)) {
        judge.rounding = workspace_take(&workspace, 3 * grid->cells, sizeof(double));
        allow_for_rounding(&judge);
        result->tolerance = judge.tolerance;
    }
    for (size_t i = 3 * judge.coverage.whole; i < 3 * judge.coverage.whole + 3; i++) {
        judge.evidence.ref_independent += judge.ref.independent[i];
        judge.evidence.test_independent += judge.test.independent[i];
    }
    judge.least_size = MAX(question->abs_tolerance / judge.tolerance, SIGNED_SIZE * hearing->magnitude);
    judge.looks = 2 * MAX(judge.ref.looks, judge.test.looks);
    judge.evidence.peak = MAX(judge.ref.peak, judge.test.peak);

    memset(judge.explained, 0, 3 * grid->cells * sizeof(double));
    memset(judge.marks, 0, grid->cells * sizeof(struct mark));
    for (uint32_t l = 0; l <= judge.coverage.top; l++)
        judge_level(&judge, l, result);
    struct region_list regions = {result, selection};
    for (uint32_t l = judge.coverage.top + 1; l-- > 0;)
        if (result->scales[l].differ)
            regions_add(&regions, &grid->levels[l], judge.marks + grid->levels[l].first);
    regions_measure(result, add_to_region, &judge);
    sequential_conclude(hearing, &judge.evidence);
    return PARITY_OK;
}
