#include "stats/survey.h"

#include <float.h>
#include <math.h>

#include "stats/diagnosis.h"
#include "stats/median.h"
#include "stats/result.h"
#include "stats/rounding.h"

#define MAX_WIDENING 20 /* of the tolerance, for small cells */
/* For a pass, at each look. A difference at the tolerance soon fails, so it has few looks in which to pass.
 * Small cells also wait for each other, and the whole picture often does not. */
#define PASS_Z 2.8
#define WHOLE_PASS_Z 2.9

size_t survey_workspace_bytes(const struct grid *grid)
{
    size_t doubles = 3 * grid->cells * (2 * ESTIMATE_ARRAYS + 2) + jumps_scratch_doubles(grid);
    return doubles * sizeof(double) + grid->cells * sizeof(struct mark);
}

void survey_init(struct survey *survey, const struct hearing *hearing, const struct coverage *coverage,
                 char **workspace)
{
    const struct grid *grid = coverage->grid;
    *survey = (struct survey){
        .hearing = hearing, .coverage = coverage, .result = hearing->result, .pass_z = PASS_Z};
    estimate_take(&survey->ref, grid, workspace);
    estimate_take(&survey->test, grid, workspace);
    survey->rounding = workspace_take(workspace, 3 * grid->cells, sizeof(double));
    survey->scratch = workspace_take(workspace, jumps_scratch_doubles(grid), sizeof(double));
    survey->explained = workspace_take(workspace, 3 * grid->cells, sizeof(double));
    survey->marks = workspace_take(workspace, grid->cells, sizeof(struct mark));
}

void survey_find_jumps(struct survey *survey, bool ref_is_noisy)
{
    const struct grid *grid = survey->coverage->grid;
    const double *ref = survey->ref.mean, *test = survey->test.mean;
    for (size_t c = 0; c < 3; c++) {
        size_t count = 0;
        for (size_t block = 0, i = c; block < grid->blocks; block++, i += 3) {
            survey->scratch[count] = MAX(fabs(ref[i]), fabs(test[i]));
            count += survey->scratch[count] > 0 && survey->coverage->pixels[block] > 0;
        }
        survey->typical[c] = count ? median(survey->scratch, count) : 1;
    }
    double *bright = survey->explained;
    for (size_t cell = 0; cell < grid->cells; cell++)
        for (size_t c = 0, i = 3 * cell; c < 3; c++, i++)
            bright[i] = MAX(1, MIN(fabs(ref[i]), fabs(test[i])) / survey->typical[c]);
    if (ref_is_noisy)
        estimate_jumps(&survey->ref, survey->coverage, bright, survey->scratch);
    else
        survey->ref.up = survey->ref.down = survey->ref.step;
    estimate_jumps(&survey->test, survey->coverage, bright, survey->scratch);
}

double survey_brightness(const struct survey *survey, size_t cell, size_t c)
{
    double ref = fabs(survey->ref.mean[3 * cell + c]), test = fabs(survey->test.mean[3 * cell + c]);
    /* The whole picture's is the unit of the result's difference, so that the two agree. */
    if (cell == survey->coverage->whole && survey->least_size == 0 && ref > 0)
        return ref;
    return MAX(MAX(ref, test), MAX(survey->typical[c], survey->least_size));
}

double survey_tolerance(const struct survey *survey, size_t cell)
{
    const double *pixels = survey->coverage->pixels;
    size_t whole = survey->coverage->whole;
    double tolerance = survey->tolerance * MIN(sqrt(pixels[whole] / pixels[cell]), MAX_WIDENING);
    return cell == whole ? tolerance : tolerance * (1 + survey->convexity * tolerance);
}

struct boundaries survey_boundaries(const struct survey *survey, uint32_t l)
{
    const struct coverage *coverage = survey->coverage;
    double looks = 2 * MAX(survey->ref.looks, survey->test.looks);
    /* Under a heavy tail, the largest event so far understates those to come. That tells in the whole
     * picture, whose boundary is by far the lowest. */
    if (l == coverage->top)
        return (struct boundaries){boundary_squared(looks, survey->alpha * WHOLE_SHARE),
                                   WHOLE_PASS_Z * WHOLE_PASS_Z, 1, survey->least_size};
    double share = (1 - WHOLE_SHARE) / coverage->top / (double)coverage->peers[l];
    return (struct boundaries){boundary_squared(looks, survey->alpha * share),
                               survey->pass_z * survey->pass_z, 0, survey->least_size};
}

void survey_bounds(const struct survey *survey, struct boundaries boundaries, size_t first, size_t cells,
                   struct bounds *bounds)
{
    bounds_of_run(&survey->ref, &survey->test, 3 * first, 3 * cells, boundaries, bounds);
    if (survey->rounded)
        bounds_widen(bounds, survey->rounding + 3 * first, 3 * cells);
}

static double sure_delta(const struct survey *survey, double delta, size_t i)
{
    return survey->rounded ? beyond_rounding(delta, survey->rounding[i]) : delta;
}

/* One level of the pyramid, as it is being judged. */
struct level_pass {
    const struct level *level;
    bool top, must_pass, inner_differ; /* inner_differ: on any finer level */
    double pixels, tolerance;          /* of the last cell; most cells are alike */
    size_t until_sample, stride, sampled;
    struct bounds bounds;
    parity_scale scale;
    double largest;          /* the scale's bound, as a difference */
    double widest_tolerance; /* of the cell that has that bound */
};

/* Most surveys never need these arrays. */
static void note_first_difference(struct survey *survey)
{
    size_t cells = survey->coverage->grid->cells;
    memset(survey->explained, 0, 3 * cells * sizeof(double));
    memset(survey->marks, 0, cells * sizeof(struct mark));
    survey->differs = true;
}

/* Marks a cell that differs, unless the cells inside it already account for that. */
static void locate(struct survey *survey, const struct level_pass *pass, uint32_t x, uint32_t y, size_t k)
{
    const struct bounds *bounds = &pass->bounds;
    size_t cell = cell_at(pass->level, x, y), c = k % 3, i = 3 * cell + c, children[4];
    double explained = 0, delta = bounds->delta[k], bound = delta > 0 ? bounds->below[k] : bounds->above[k];
    for (int child = pass->inner_differ ? cell_children(pass->level - 1, x, y, children) : 0; child-- > 0;)
        explained += survey->explained[3 * children[child] + c];
    if (fabs(delta) > bound && fabs(delta - explained / pass->pixels) > bound) {
        explained = delta * pass->pixels;
        float clarity = (float)MIN(fabs(delta) / bound, FLT_MAX);
        double unit = difference_unit(survey->ref.mean[i], survey->test.mean[i]);
        if (clarity > survey->clarity) {
            survey->clarity = clarity;
            survey->clearest =
                (struct place){(uint32_t)(pass->level - survey->coverage->grid->levels), cell, c};
        }
        if (clarity > survey->marks[cell].clarity)
            survey->marks[cell] = (struct mark){clarity, (float)(delta / unit), (uint32_t)c};
    }
    survey->explained[i] = explained;
}

/* Unless they differ, the bounds are cut to what a pass would claim: both hold, and they must agree. */
static void report_whole(const struct survey *survey, const struct bounds *bounds, size_t k, double largest)
{
    parity_result *result = survey->result;
    size_t c = k % 3, i = 3 * survey->coverage->whole + c;
    double unit = difference_unit(survey->ref.mean[i], survey->test.mean[i]);
    double lower = bounds->delta[k] - bounds->below[k], upper = bounds->delta[k] + bounds->above[k];
    bool differs = lower > 0 || upper < 0;
    result->ref_mean[c] = survey->ref.mean[i];
    result->test_mean[c] = survey->test.mean[i];
    result->difference[c] = bounds->delta[k] / unit;
    result->lower[c] = (differs ? lower : MAX(lower, -largest)) / unit;
    result->upper[c] = (differs ? upper : MIN(upper, largest)) / unit;
}

static void note_width(struct survey *survey, struct level_pass *pass, parity_rect cell, size_t c,
                       double largest, double brightness)
{
    double bound = largest / brightness;
    if (bound > pass->scale.bound) {
        pass->scale.bound = bound;
        pass->widest_tolerance = pass->tolerance;
    }
    double excess = bound / pass->tolerance;
    pass->scale.excess = MAX(pass->scale.excess, excess);
    if (pass->must_pass && excess > 1)
        survey->abs_needed = MAX(survey->abs_needed, largest * survey->tolerance / pass->tolerance);
    if (pass->must_pass && excess > survey->excess) {
        survey->excess = excess;
        survey->blocker =
            (parity_blocker){pixels_of_cells(survey->hearing->selection, pass->level->side, cell),
                             pass->level->side, (uint32_t)c, bound, pass->tolerance};
    }
}

/* The cell's three channels are at `first` in the pass's bounds. */
static void judge_cell(struct survey *survey, struct level_pass *pass, uint32_t x, uint32_t y, size_t first)
{
    const struct bounds *bounds = &pass->bounds;
    const double *pixels = survey->coverage->pixels;
    size_t cell = cell_at(pass->level, x, y);
    if (pixels[cell] == 0)
        return;
    if (pixels[cell] != pass->pixels) {
        pass->pixels = pixels[cell];
        pass->tolerance = survey_tolerance(survey, cell);
        pass->scale.tolerance = MIN(pass->scale.tolerance, pass->tolerance);
    }
    bool any_differs = false, sample = pass->until_sample == 0;
    pass->until_sample = (sample ? pass->stride : pass->until_sample) - 1;
    for (size_t c = 0, k = first; c < 3; c++, k++) {
        bool differs = (bounds->delta[k] > bounds->below[k]) | (-bounds->delta[k] > bounds->above[k]);
        double brightness =
            pass->top ? survey_brightness(survey, cell, c) : MAX(bounds->size[k], survey->typical[c]);
        /* Written so that a bound that is NaN can never pass. */
        double largest = MAX(-bounds->least[k], bounds->most[k]);
        largest = largest <= DBL_MAX ? largest : INFINITY;
        if (differs && !survey->differs)
            note_first_difference(survey);
        any_differs |= differs;
        if (!survey->any_change)
            survey->any_change =
                fabs(sure_delta(survey, bounds->delta[k], 3 * cell + c)) > BOUNDS_FLOOR * bounds->size[k];
        pass->largest = MAX(pass->largest, largest);
        note_width(survey, pass, (parity_rect){x, y, 1, 1}, c, largest, brightness);
        if (differs || pass->inner_differ)
            locate(survey, pass, x, y, k);
        if (sample)
            survey->scratch[pass->sampled++] = MAX(bounds->below[k], bounds->above[k]) / brightness;
        if (pass->top)
            report_whole(survey, bounds, k, largest);
    }
    pass->scale.differ += any_differs;
}

static void judge_level(struct survey *survey, uint32_t l)
{
    const struct coverage *coverage = survey->coverage;
    const struct level *level = &coverage->grid->levels[l];
    parity_result *result = survey->result;
    struct boundaries boundaries = survey_boundaries(survey, l);
    struct level_pass pass = {.level = level,
                              .top = l == coverage->top,
                              .must_pass = l >= survey_finest_level(survey),
                              .inner_differ = survey->differs,
                              .stride = divide_up(coverage->peers[l], DIAGNOSIS_SAMPLE) | 1,
                              .scale = {.cell = level->side, .tolerance = INFINITY}};
    for (uint32_t y = 0; y < level->rows; y++) {
        for (uint32_t x = 0; x < level->columns; x += BOUNDS_RUN / 3) {
            uint32_t cells = MIN(BOUNDS_RUN / 3, level->columns - x);
            survey_bounds(survey, boundaries, cell_at(level, x, y), cells, &pass.bounds);
            for (uint32_t k = 0; k < cells; k++)
                judge_cell(survey, &pass, x + k, y, 3 * (size_t)k);
        }
    }
    /* A cell that is cut short is allowed more than a full one. */
    if (pass.scale.excess <= 1 && pass.scale.bound > pass.scale.tolerance)
        pass.scale.tolerance = pass.widest_tolerance;
    pass.scale.visible = median(survey->scratch, pass.sampled);
    result->scale_delta[l] = pass.largest;
    result->scales[l] = pass.scale;
}

uint32_t survey_finest_level(const struct survey *survey)
{
    uint32_t l = 0;
    while (l < survey->coverage->top &&
           survey->coverage->grid->levels[l].side < survey->hearing->question->finest)
        l++;
    return l;
}

static void add_to_region(const void *context, parity_rect part, size_t c, struct region_sums *sums)
{
    const struct survey *survey = context;
    size_t block = cell_at(survey->coverage->grid->levels, part.x / BLOCK_SIDE, part.y / BLOCK_SIDE);
    double pixels = survey->coverage->pixels[block];
    sums->ref += pixels * survey->ref.mean[3 * block + c];
    sums->test += pixels * survey->test.mean[3 * block + c];
    sums->pixels += pixels;
}

void survey_measure_regions(const struct survey *survey)
{
    regions_measure(survey->result, add_to_region, survey);
}

void survey_run(struct survey *survey)
{
    const struct grid *grid = survey->coverage->grid;
    parity_result *result = survey->result;
    result->scale_count = survey->coverage->top + 1;
    for (uint32_t l = 0; l < result->scale_count; l++)
        judge_level(survey, l);
    struct region_list regions = {result, survey->hearing->selection};
    for (uint32_t l = result->scale_count; l-- > 0;)
        if (result->scales[l].differ)
            regions_add(&regions, &grid->levels[l], survey->marks + grid->levels[l].first);
    survey_measure_regions(survey);
}

void survey_map(const struct survey *survey, float *z_map)
{
    const struct coverage *coverage = survey->coverage;
    struct boundaries boundaries = survey_boundaries(survey, 0);
    struct bounds bounds;
    for (size_t first = 0; z_map && first < coverage->grid->blocks; first += BOUNDS_RUN / 3) {
        size_t cells = MIN(BOUNDS_RUN / 3, coverage->grid->blocks - first);
        survey_bounds(survey, boundaries, first, cells, &bounds);
        for (size_t k = 0, i = 3 * first; k < 3 * cells; k++, i++) {
            double floor = BOUNDS_FLOOR * bounds.size[k], error = sqrt(bounds.variance[k] + floor * floor);
            if (coverage->pixels[i / 3] > 0)
                z_map[i] = (float)ratio_or_zero(sure_delta(survey, bounds.delta[k], i), error);
        }
    }
}
