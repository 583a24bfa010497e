/* The picture of a verdict: the reference and the test, over the signed z of each block and their difference.
 */
#ifndef PARITY_IMAGE_HEAT_MAP_H
#define PARITY_IMAGE_HEAT_MAP_H

#include "base/error.h"
#include "base/figures.h"

struct heat_map {
    const parity_result *result;      /* it has the picture's size */
    const struct figure *differences; /* of each of its regions */
    const char *ref_name, *test_name, *method_name;
    /* Three channels, with one value for each square of heat_map_shrink pixels a side; those at the right and
     * bottom edges are cut short. */
    const float *ref, *test;
    const float *z; /* three to a block, NaN where nothing was judged */
    uint32_t block; /* side, in pixels */
    double z_range; /* the colours end at this z, either way */
    /* As in a difference_map, at the pictures' size. */
    const float *difference;
    double difference_range;
    uint32_t widest;
    /* Of the reference and the test: a pixel that was NaN or Inf in a refused push. Empty if there is none.
     */
    parity_rect nonfinite[2];
};

uint32_t heat_map_shrink(uint32_t width, uint32_t height);
int heat_map_write(const char *path, const struct heat_map *map, struct error *err);

#endif
