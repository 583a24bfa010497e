#include "stats/estimate.h"

#include <math.h>

#include "stats/cut_cells.h"
#include "stats/rounding.h"

void coverage_init(struct coverage *coverage, const struct grid *grid, const struct selection *selection,
                   double *pixels)
{
    *coverage = (struct coverage){grid, selection->everything, pixels};
    for (uint32_t l = 0; l < grid->level_count; l++) {
        const struct level *level = &grid->levels[l];
        for (uint32_t y = 0; y < level->rows; y++) {
            for (uint32_t x = 0; x < level->columns; x++) {
                size_t cell = cell_at(level, x, y), children[4];
                pixels[cell] =
                    l == 0 && selection_covers(selection, grid, x, y) ? cell_pixels(grid, level, x, y) : 0;
                for (int i = l ? cell_children(level - 1, x, y, children) : 0; i-- > 0;)
                    pixels[cell] += pixels[children[i]];
                if (pixels[cell] > 0 && (l == 0 || coverage->peers[l - 1] > 1)) {
                    coverage->top = l;
                    coverage->whole = cell;
                }
                coverage->peers[l] += pixels[cell] > 0;
            }
        }
    }
}

void estimate_take(struct estimate *estimate, const struct grid *grid, char **workspace)
{
    double **arrays[ESTIMATE_ARRAYS] = {&estimate->mean,  &estimate->variance, &estimate->independent,
                                        &estimate->dof,   &estimate->up,       &estimate->down,
                                        &estimate->third, &estimate->step};
    for (size_t i = 0; i < ESTIMATE_ARRAYS; i++)
        *arrays[i] = workspace_take(workspace, 3 * grid->cells, sizeof(double));
    estimate->looks = estimate->peak = 0;
}

static void fill(double *values, const struct grid *grid, double value)
{
    for (size_t i = 0; i < 3 * grid->cells; i++)
        values[i] = value;
}

/* Sums scale x per_block, which may be `into`, over the selected blocks of each cell. */
static void sum_selected(const struct coverage *coverage, const double *per_block, double scale, double *into)
{
    for (size_t i = 0; i < 3 * coverage->grid->blocks; i++)
        into[i] = per_block[i] * scale;
    for (size_t block = 0; !coverage->everything && block < coverage->grid->blocks; block++)
        if (coverage->pixels[block] == 0)
            into[3 * block] = into[3 * block + 1] = into[3 * block + 2] = 0;
    grid_sum_up(coverage->grid, into);
}

/* Divides each cell by its pixels, once or twice. */
static void divide_by_pixels(const struct coverage *coverage, double *values, bool twice)
{
    for (size_t cell = 0; cell < coverage->grid->cells; cell++) {
        double pixels = MAX(coverage->pixels[cell], 1), divisor = twice ? pixels * pixels : pixels;
        for (size_t i = 3 * cell; i < 3 * cell + 3; i++)
            values[i] /= divisor;
    }
}

static void set_noise_free(struct estimate *estimate, const struct grid *grid)
{
    fill(estimate->variance, grid, 0);
    fill(estimate->independent, grid, 0);
    fill(estimate->third, grid, 0);
    fill(estimate->dof, grid, INFINITY);
}

void estimate_constant(struct estimate *estimate, const struct coverage *coverage, const double value[3])
{
    set_noise_free(estimate, coverage->grid);
    fill(estimate->step, coverage->grid, 0);
    for (size_t cell = 0; cell < coverage->grid->cells; cell++)
        memcpy(estimate->mean + 3 * cell, value, 3 * sizeof *value);
}

/* What one sample can move a cell's mean: its brighter pixels' value, or the declared largest sample. */
static void set_steps(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage,
                      double samples, double max_sample)
{
    double *restrict step = estimate->step, *restrict magnitude = estimate->up, peak = 0;
    sum_selected(coverage, plane->blocks.square, 1, step);
    sum_selected(coverage, plane->blocks.magnitude, 1, magnitude);
    for (size_t i = 0; i < 3 * coverage->grid->cells; i++)
        step[i] = ratio_or_zero(step[i], magnitude[i]);
    for (size_t cell = 0; cell < coverage->grid->cells; cell++) {
        double per_sample = ratio_or_zero(1, samples * coverage->pixels[cell]), *own = step + 3 * cell;
        peak = MAX(peak, MAX(own[0], MAX(own[1], own[2])));
        for (size_t c = 0; c < 3; c++)
            own[c] = MAX(max_sample, own[c]) * per_sample;
    }
    estimate->peak = peak;
}

/* From the spread of whole pushes, so correlation between pixels does not matter. m2 and m3 may be the
 * estimate's own variance and third. */
static void set_spread(struct estimate *estimate, const struct coverage *coverage, const double *m2,
                       const double *m3, struct spread_scales scales)
{
    const struct grid *grid = coverage->grid;
    for (size_t i = 0; i < 3 * grid->cells; i++)
        estimate->variance[i] = m2[i] * scales.variance;
    for (size_t i = 0; i < 3 * grid->cells; i++)
        estimate->third[i] = m3[i] * scales.third;
    fill(estimate->dof, grid, scales.dof);
    estimate->looks = scales.looks;
}

static void set_selected_means(struct estimate *estimate, const struct coverage *coverage)
{
    for (size_t i = 0; i < 3 * coverage->grid->blocks; i++)
        estimate->mean[i] *= coverage->pixels[i / 3];
    grid_sum_up(coverage->grid, estimate->mean);
    divide_by_pixels(coverage, estimate->mean, false);
}

/* From the pixels' own variances, with the skew that gamma-distributed pixels would have. */
static void set_independent(struct estimate *estimate, const struct plane *plane,
                            const struct coverage *coverage)
{
    const struct grid *grid = coverage->grid;
    const struct accumulator *job = plane->job;
    double scale = variance_scale(job->kind, &job->weights);
    double count = (double)observation_count(job->kind, &job->weights);
    double *squared = estimate->dof;
    memset(squared, 0, 3 * grid->blocks * sizeof(double));
    memset(estimate->third, 0, 3 * grid->blocks * sizeof(double));
    for (size_t block = 0; block < grid->blocks; block++) {
        struct tile room;
        const struct tile *tile = plane_block(plane, block, &room);
        for (size_t i = 0; coverage->pixels[block] > 0 && i < TILE_VALUES; i += 3) {
            for (size_t c = 0; c < 3; c++) {
                double variance = MAX(tile->m2[i + c], 0) * scale;
                squared[3 * block + c] += variance * variance;
                estimate->third[3 * block + c] += ratio_or_zero(2 * variance * variance, tile->mean[i + c]);
            }
        }
    }
    grid_sum_up(grid, squared);
    grid_sum_up(grid, estimate->third);
    for (size_t i = 0; i < 3 * grid->cells; i++) {
        double pixels = coverage->pixels[i / 3], total = estimate->independent[i] * pixels * pixels;
        estimate->dof[i] = (count - 1) * MAX(1, ratio_or_zero(total * total, squared[i]));
        estimate->variance[i] = estimate->independent[i];
        estimate->third[i] = ratio_or_zero(estimate->third[i], pixels * pixels * pixels);
    }
    estimate->looks =
        (double)job->weights.total / (job->kind == PARITY_SUMS ? 1 : (double)job->weights.least);
}

void estimate_plane(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage,
                    const parity_question *question)
{
    const struct grid *grid = coverage->grid;
    const struct accumulator *job = plane->job;
    memcpy(estimate->mean, plane->cells.mean, 3 * grid->cells * sizeof(double));
    sum_selected(coverage, plane->blocks.m2, pixel_variance_scale(job), estimate->independent);
    divide_by_pixels(coverage, estimate->independent, true);
    set_steps(estimate, plane, coverage, (double)job->weights.total, question->max_sample);

    if (question->independent && !is_picture(job)) {
        if (!coverage->everything)
            set_selected_means(estimate, coverage);
        set_independent(estimate, plane, coverage);
        return;
    }
    set_spread(estimate, coverage, plane->cells.m2, plane->cells.m3, accumulator_spread(job));
    set_cut_cells(estimate, plane, coverage);
}

void estimate_roots(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage)
{
    const struct grid *grid = coverage->grid;
    const struct weights *weights = &plane->job->root_weights;
    memcpy(estimate->mean, plane->roots.mean, 3 * grid->cells * sizeof(double));
    set_spread(estimate, coverage, plane->roots.m2, plane->roots.m3, spread_of_pushes(weights));
    set_cut_cells(estimate, plane, coverage);
    memcpy(estimate->independent, estimate->variance, 3 * grid->cells * sizeof(double));

    /* Where most pushes leave a pixel black, one sample lifts its root all the way. */
    set_steps(estimate, plane, coverage, 1, 0);
    for (size_t cell = 0; cell < grid->cells; cell++) {
        double pixels = coverage->pixels[cell];
        for (size_t i = 3 * cell; i < 3 * cell + 3; i++) {
            double lit = sqrt(sqrt(estimate->step[i] * pixels)), rise = fabs(lit - fabs(estimate->mean[i]));
            estimate->step[i] =
                ratio_or_zero(lit / (double)weights->total + rise / (double)weights->count, pixels);
        }
    }
}

void estimate_pairs(struct estimate *ref, struct estimate *test, const struct hearing *hearing,
                    const struct coverage *coverage, double *scratch)
{
    const struct grid *grid = coverage->grid;
    struct moments differences = {test->mean, test->variance, test->third};
    struct weights weights = {0};
    fill(test->mean, grid, 0);
    fill(ref->mean, grid, 0);
    set_noise_free(test, grid);
    set_noise_free(ref, grid);
    for (unsigned group = 0; group < PAIR_GROUPS; group++) {
        if (!pairs_match(hearing->ref->job->pairs, hearing->test->job->pairs, group))
            continue;
        const struct pair_group *a = &hearing->ref->job->pairs->groups[group],
                                *b = &hearing->test->job->pairs->groups[group];
        uint64_t weight = MIN(a->weight, b->weight);
        for (size_t i = 0; i < 3 * grid->blocks; i++) {
            double ref_sum = a->sums[3 * first_paired_block(hearing->ref) + i] / (double)a->weight;
            scratch[i] = b->sums[3 * first_paired_block(hearing->test) + i] / (double)b->weight - ref_sum;
            ref->mean[i] += ref_sum * (double)weight;
        }
        sum_selected(coverage, scratch, 1, scratch);
        struct blend blend = blend_of((double)weights.total, (double)weight);
        for (const struct level *level = grid->levels; level < grid->levels + grid->level_count; level++)
            for (uint32_t y = 0; y < level->rows; y++)
                moments_add_row(&differences, grid, level, y, scratch,
                                coverage->everything ? NULL : coverage->pixels, blend);
        weights_add(&weights, weight);
    }
    sum_selected(coverage, ref->mean, 1 / (double)weights.total, ref->mean);
    divide_by_pixels(coverage, ref->mean, false);
    set_spread(test, coverage, differences.m2, differences.m3, spread_of_pushes(&weights));
    for (size_t i = 0; i < 3 * grid->cells; i++)
        test->mean[i] += ref->mean[i];
    set_steps(ref, hearing->ref, coverage, (double)weights.total, hearing->question->max_sample);
    set_steps(test, hearing->test, coverage, (double)weights.total, hearing->question->max_sample);
}

void estimate_rounding(double *rounding, const struct hearing *hearing, const struct coverage *coverage,
                       double *scratch)
{
    const struct plane *sides[] = {hearing->test, hearing->ref};
    fill(rounding, coverage->grid, 0);
    for (size_t side = 0; side < COUNT_OF(sides) && sides[side]; side++) {
        sum_selected(coverage, sides[side]->blocks.magnitude, 1, scratch);
        divide_by_pixels(coverage, scratch, false);
        for (size_t i = 0; i < 3 * coverage->grid->cells; i++)
            rounding[i] += rounding_error(sides[side]->job, scratch[i]);
    }
}

/* Sums each cell of a row with the cells around it. `columns` has room for a row and a cell at each end. */
static void sum_around(const struct level *level, uint32_t y, const double *values, double *restrict columns)
{
    size_t count = 3 * (size_t)level->columns;
    memset(columns, 0, (count + 6) * sizeof *columns);
    for (uint32_t row = y ? y - 1 : 0; row < MIN(y + 2, level->rows); row++) {
        const double *from = values + 3 * cell_at(level, 0, row);
        for (size_t i = 0; i < count; i++)
            columns[i + 3] += from[i];
    }
    for (size_t i = 0; i < count; i++)
        columns[i] += columns[i + 3] + columns[i + 6];
}

struct jump_row {
    const double *local, *overall, *bright, *variance, *blocks_variance, *step, *pixels;
};

static void raise_jumps(double *restrict up, double *restrict down, size_t cells, struct jump_row row)
{
    for (size_t x = 0; x < cells; x++) {
        for (size_t c = 0, i = 3 * x; c < 3; c++, i++) {
            double local = row.local[i], pooled = row.overall[c] * row.bright[i], pixels = row.pixels[x];
            /* An event that moves many blocks at once is larger by as much. */
            double together = ratio_or_zero(row.variance[i] * pixels * pixels, row.blocks_variance[i]);
            double share = ratio_or_zero(MAX(1, together), pixels);
            double upward = MAX(local, pooled) * share, downward = -MIN(local, pooled) * share;
            up[i] = MAX(row.step[i], upward);
            down[i] = MAX(row.step[i], downward);
        }
    }
}

/* Two arrays over the grid, and two padded rows. */
size_t jumps_scratch_doubles(const struct grid *grid)
{
    return 2 * (3 * (grid->cells + grid->levels[0].columns + 2));
}

/* A rare event's size is the third cumulant over the second. Few cells have seen one, so it is pooled over
 * the neighbours, and over the whole picture in proportion to brightness; the larger counts. */
void estimate_jumps(struct estimate *estimate, const struct coverage *coverage, const double *bright,
                    double *scratch)
{
    const struct grid *grid = coverage->grid;
    double *second = scratch, *third = second + 3 * grid->cells, *near_second = third + 3 * grid->cells;
    double *near_third = near_second + 3 * ((size_t)grid->levels[0].columns + 2);
    double all_third[3] = {0}, all_second[3] = {0}, overall[3];
    for (size_t block = 0; block < grid->blocks; block++) {
        for (size_t c = 0, i = 3 * block; c < 3; c++, i++) {
            double dim = 1 / bright[i], pixels = coverage->pixels[block];
            second[i] = estimate->variance[i] * pixels * pixels;
            third[i] = estimate->third[i] * pixels * pixels * pixels;
            all_third[c] += third[i] * dim * dim * dim;
            all_second[c] += second[i] * dim * dim;
        }
    }
    for (size_t c = 0; c < 3; c++)
        overall[c] = ratio_or_zero(all_third[c], all_second[c]);
    grid_sum_up(grid, second);
    grid_sum_up(grid, third);

    for (const struct level *level = grid->levels; level <= grid->levels + coverage->top; level++) {
        for (uint32_t y = 0; y < level->rows; y++) {
            sum_around(level, y, second, near_second);
            sum_around(level, y, third, near_third);
            size_t cell = cell_at(level, 0, y), i = 3 * cell;
            for (size_t k = 0; k < 3 * (size_t)level->columns; k++)
                near_third[k] = ratio_or_zero(near_third[k], near_second[k]);
            raise_jumps(estimate->up + i, estimate->down + i, level->columns,
                        (struct jump_row){near_third, overall, bright + i, estimate->variance + i, second + i,
                                          estimate->step + i, coverage->pixels + cell});
        }
    }
}
