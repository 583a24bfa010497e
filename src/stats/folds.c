#include "stats/folds.h"

#include "stats/grid.h"

#define MOST_POINTS (1u << 19)

struct lattice lattice_of(uint32_t width, uint32_t height)
{
    struct lattice lattice = {1, width, height};
    while (lattice_points(&lattice) > MOST_POINTS && lattice.stride < BLOCK_SIDE) {
        struct level squares = level_of_side(width, height, 2 * lattice.stride);
        lattice = (struct lattice){squares.side, squares.columns, squares.rows};
    }
    return lattice;
}
