#include "stats/increments.h"

void increments_sum_blocks(double *restrict totals, struct block_sums sums, size_t blocks, uint32_t channels)
{
    const double *restrict m2 = sums.m2;
    double second = channels > 1, third = channels > 2;
    for (size_t i = 0; i < blocks; i++)
        totals[i] = m2[3 * i] + second * m2[3 * i + 1] + third * m2[3 * i + 2];
}

static void add_halved_row(double *restrict into, const double *restrict row, size_t columns)
{
    for (size_t x = 0; x < columns / 2; x++)
        into[x] += row[2 * x] + row[2 * x + 1];
    if (columns % 2)
        into[columns / 2] += row[columns - 1];
}

void increments_sum_up(double *totals, const struct grid *grid)
{
    memset(totals + grid->blocks, 0, (grid->cells - grid->blocks) * sizeof *totals);
    for (const struct level *below = grid->levels; below + 1 < grid->levels + grid->level_count; below++)
        for (uint32_t y = 0; y < below->rows; y++)
            add_halved_row(totals + cell_at(below + 1, 0, y / 2), totals + cell_at(below, 0, y),
                           below->columns);
}

/* The pairwise update of M2, from two sums. */
struct contrast {
    double per_held, per_added, gain;
};

static struct contrast contrast_of(struct dof_step step)
{
    return step_scatters(step)
               ? (struct contrast){1 / step.held, 1 / step.added, blend_of(step.held, step.added).gain}
               : (struct contrast){0};
}

static double scatter_between(struct contrast contrast, double held, double added)
{
    double delta = added * contrast.per_added - held * contrast.per_held;
    return delta * delta * contrast.gain;
}

void increments_step(struct increments increments, const double *restrict totals, size_t cells,
                     struct dof_step step)
{
    double *restrict held = increments.total, *restrict scatter = increments.scatter;
    struct contrast contrast = contrast_of(step);
    for (size_t i = 0; i < cells; i++) {
        scatter[i] += scatter_between(contrast, held[i], totals[i] - held[i]);
        held[i] = totals[i];
    }
}

void increments_pool(struct increments into, struct increments other, size_t cells, struct dof_step step)
{
    struct contrast contrast = contrast_of(step);
    for (size_t i = 0; i < cells; i++) {
        into.scatter[i] += other.scatter[i] + scatter_between(contrast, into.total[i], other.total[i]);
        into.total[i] += other.total[i];
    }
}
