#include "stats/noise_level.h"

#include "stats/bounds.h"
#include "stats/diagnosis.h"

#define LEAST_STEPS 2       /* of a scatter that is used */
#define ROUNDING_NOISE 1e-6 /* of one push, over the picture's mean */

/* The total M2 of some pixels, and that total's variance. */
struct part {
    double total, variance;
};

struct tally {
    const struct plane *plane;
    const struct selection *selection;
    bool whole_blocks;     /* only those are judged */
    double per_scatter;    /* turns a cell's scatter into its total's variance; 0 if there is none to use */
    struct part *selected; /* of each cell; NULL if everything is */
    uint64_t pixels;       /* in those */
};

/* Without a scatter, a cell may be off by as much as it holds. */
static struct part all_of(const struct tally *tally, size_t cell)
{
    const struct increments *increments = &tally->plane->increments;
    double total = increments->total[cell];
    return (struct part){total, tally->per_scatter > 0 ? increments->scatter[cell] * tally->per_scatter
                                                       : total * total};
}

static struct part selected_of(const struct tally *tally, size_t cell)
{
    return tally->selected ? tally->selected[cell] : all_of(tally, cell);
}

static struct part select_in_block(struct tally *tally, uint32_t x, uint32_t y)
{
    const struct plane *plane = tally->plane;
    const struct grid *grid = &plane->job->grid;
    size_t block = cell_at(grid->levels, x, y);
    struct part all = all_of(tally, block), part = {0};
    if (selection_covers(tally->selection, grid, x, y)) {
        tally->pixels += (uint64_t)cell_pixels(grid, grid->levels, x, y);
        return all;
    }
    if (tally->whole_blocks)
        return part;
    struct tile room;
    const struct tile *tile = plane_block(plane, block, &room);
    for (uint32_t i = 0; i < BLOCK_SIDE * BLOCK_SIDE; i++) {
        if (!selection_has(tally->selection, x * BLOCK_SIDE + i % BLOCK_SIDE,
                           y * BLOCK_SIDE + i / BLOCK_SIDE))
            continue;
        tally->pixels++;
        for (size_t c = 0; c < plane->width; c++)
            part.total += MAX(tile->m2[3 * (size_t)i + c], 0);
    }
    part.variance = MIN(all.variance * ratio_or_zero(part.total, all.total), part.total * part.total);
    return part;
}

/* A sum of parts. Its variance lies between `apart`, if they are independent, and the square of `together`.
 */
struct parts {
    double total, apart, together;
};

static void parts_add(struct parts *parts, struct part part)
{
    parts->total += part.total;
    parts->apart += part.variance;
    parts->together += sqrt(part.variance);
}

static double room_for_correlation(const struct parts *parts)
{
    return parts->together * parts->together - parts->apart;
}

/* What is selected of a cell's children is taken to be as correlated as the children are. */
static struct part select_in_cell(const struct tally *tally, const struct level *level, uint32_t x,
                                  uint32_t y)
{
    size_t children[4];
    struct part own = all_of(tally, cell_at(level, x, y));
    struct parts all = {0}, selected = {0};
    for (int child = cell_children(level - 1, x, y, children); child-- > 0;) {
        parts_add(&all, all_of(tally, children[child]));
        parts_add(&selected, tally->selected[children[child]]);
    }
    if (selected.total == all.total)
        return own;
    double correlation = ratio_or_zero(own.variance - all.apart, room_for_correlation(&all));
    return (struct part){selected.total,
                         selected.apart + MAX(0, MIN(correlation, 1)) * room_for_correlation(&selected)};
}

static void select_cells(struct tally *tally, struct part *selected)
{
    const struct grid *grid = &tally->plane->job->grid;
    const parity_rect *region = &tally->selection->region;
    tally->selected = memset(selected, 0, grid->cells * sizeof *selected);
    tally->pixels = 0;
    for (const struct level *level = grid->levels; level < grid->levels + grid->level_count; level++)
        for (uint32_t y = region->y / level->side; y * level->side < region->y + region->height; y++)
            for (uint32_t x = region->x / level->side; x * level->side < region->x + region->width; x++)
                selected[cell_at(level, x, y)] =
                    level == grid->levels ? select_in_block(tally, x, y) : select_in_cell(tally, level, x, y);
}

static double variance_if_independent(const struct tally *tally, const struct level *level)
{
    double variance = 0;
    for (size_t cell = level->first; cell < cell_at(level, 0, level->rows); cell++)
        variance += selected_of(tally, cell).variance;
    return variance;
}

/* Of the total's bounds. The whole's own scatter allows for any correlation, but can be small by luck, and
 * that of many cells cannot. */
static double reach_of_total(const struct tally *tally)
{
    const struct accumulator *job = tally->plane->job;
    const struct level *level = job->grid.levels;
    if (tally->per_scatter == 0)
        return LEVEL_Z * sqrt(variance_if_independent(tally, level));
    while ((size_t)level->columns * level->rows > DIAGNOSIS_SAMPLE)
        level++;
    double own = student_squared(LEVEL_Z * LEVEL_Z, (double)job->scatter_steps) *
                 selected_of(tally, job->grid.cells - 1).variance;
    return sqrt(MAX(own, LEVEL_Z * LEVEL_Z * variance_if_independent(tally, level)));
}

struct noise_level noise_level_of(const struct hearing *hearing, const struct accumulator *job,
                                  uint32_t layer)
{
    const struct plane *first = accumulator_layer(job, layer);
    size_t whole = job->grid.cells - 1;
    double dof = pixel_dof(job->kind, &job->weights), total = 0, reach = 0, values = 0, square = 0;
    for (const struct plane *plane = first; plane < job->planes + job->plane_count && plane->layer == layer;
         plane++) {
        struct tally tally = {plane, hearing->selection, hearing->question->method != PARITY_BLOCK,
                              job->scatter_steps >= LEAST_STEPS ? dof / (double)job->scatter_steps : 0,
                              .pixels = hearing->selection->pixels};
        if (!hearing->selection->everything)
            select_cells(&tally, hearing->workspace);
        total += selected_of(&tally, whole).total;
        reach += reach_of_total(&tally); /* a layer's planes share their noise */
        values += (double)tally.pixels * plane->width;
        for (size_t i = 3 * whole; i < 3 * whole + 3; i++)
            square = MAX(square, plane->cells.mean[i] * plane->cells.mean[i]);
    }
    double variance = total / values * pixel_variance_scale(job);
    if (!(variance * (double)job->weights.count > ROUNDING_NOISE * ROUNDING_NOISE * square))
        return (struct noise_level){NAN, NAN};
    return (struct noise_level){variance, is_picture(job) || dof > LEAST_STEPS ? reach / total : NAN};
}
