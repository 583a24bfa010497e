#include "stats/pattern_place.h"

#include "stats/regions.h"

#define LEAST_SHIFT 3
#define STANDS_OUT 6 /* standard errors, of which the groups' shared noise takes a factor of sqrt 2 */

void footprint_init(struct footprint *footprint, const struct lattice *lattice)
{
    footprint->shift = LEAST_SHIFT;
    while (MAX(lattice->columns, lattice->rows) > (uint32_t)SPOTS << footprint->shift)
        footprint->shift++;
}

void footprint_locate(const struct footprint *footprint, const struct hearing *hearing,
                      parity_pattern *pattern)
{
    uint32_t side = hearing->test->job->grid.lattice.stride << footprint->shift;
    uint32_t left = SPOTS, top = SPOTS, right = 0, bottom = 0;
    double score = 0, brightness = 0, total = 0;
    for (uint32_t y = 0; y < SPOTS; y++) {
        for (uint32_t x = 0; x < SPOTS; x++) {
            const struct spot *spot = &footprint->spots[y][x];
            total += spot->score;
            if (!(spot->score > STANDS_OUT * sqrtf(spot->squares)))
                continue;
            left = MIN(left, x), right = MAX(right, x + 1), top = MIN(top, y), bottom = MAX(bottom, y + 1);
            score += spot->score;
            brightness += spot->brightness;
        }
    }
    pattern->where = hearing->selection->region;
    if (score <= 0 || score < total / 2)
        return;
    pattern->size = score / brightness;
    pattern->where =
        pixels_of_cells(hearing->selection, side, (parity_rect){left, top, right - left, bottom - top});
}
