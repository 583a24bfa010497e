#include "stats/folds.h"

#include "stats/grid.h"

#define MOST_POINTS (1u << 19)

struct lattice lattice_of(uint32_t width, uint32_t height)
{
    struct lattice lattice = {1, width, height};
    for (uint32_t stride = 2; lattice_points(&lattice) > MOST_POINTS && stride <= BLOCK_SIDE; stride *= 2)
        lattice =
            (struct lattice){stride, (uint32_t)divide_up(width, stride), (uint32_t)divide_up(height, stride)};
    return lattice;
}
