#include "stats/grid.h"

struct level level_of_side(uint32_t width, uint32_t height, uint32_t side)
{
    return (struct level){side, (uint32_t)divide_up(width, side), (uint32_t)divide_up(height, side), 0};
}

void grid_init(struct grid *grid, uint32_t width, uint32_t height)
{
    *grid = (struct grid){.width = width, .height = height, .lattice = lattice_of(width, height)};
    size_t count = 0;
    for (uint32_t side = BLOCK_SIDE; count != 1; side *= 2) {
        struct level *level = &grid->levels[grid->level_count++];
        *level = level_of_side(width, height, side);
        level->first = grid->cells;
        count = (size_t)level->columns * level->rows;
        grid->cells += count;
    }
    grid->blocks = (size_t)grid->levels[0].columns * grid->levels[0].rows;
}

int cell_children(const struct level *below, uint32_t x, uint32_t y, size_t children[4])
{
    int count = 0;
    for (uint32_t row = 2 * y; row < MIN(2 * y + 2, below->rows); row++)
        for (uint32_t column = 2 * x; column < MIN(2 * x + 2, below->columns); column++)
            children[count++] = cell_at(below, column, row);
    return count;
}

static void add_halved_row(double *restrict into, const double *restrict row, size_t columns)
{
    for (size_t x = 0; x < columns / 2; x++)
        for (size_t c = 0; c < 3; c++)
            into[3 * x + c] += row[6 * x + c] + row[6 * x + 3 + c];
    if (columns % 2)
        for (size_t c = 0; c < 3; c++)
            into[3 * (columns / 2) + c] += row[3 * (columns - 1) + c];
}

void grid_sum_up(const struct grid *grid, double *values)
{
    memset(values + 3 * grid->blocks, 0, 3 * (grid->cells - grid->blocks) * sizeof *values);
    for (const struct level *below = grid->levels; below + 1 < grid->levels + grid->level_count; below++)
        for (uint32_t y = 0; y < below->rows; y++)
            add_halved_row(values + 3 * cell_at(below + 1, 0, y / 2), values + 3 * cell_at(below, 0, y),
                           below->columns);
}
