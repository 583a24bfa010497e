/* The part of two pictures that is judged: the box round the chosen pixels, as two pictures of its own. Every
 * other pixel in it is made equal in both, so that it can sway no measure, even through a filter. */
#ifndef PARITY_GOLDEN_JUDGED_H
#define PARITY_GOLDEN_JUDGED_H

#include "image/raster.h"

/* The pixels that are in both. All zero is the whole picture. */
struct golden_selection {
    parity_rect region;
    const uint8_t *mask; /* nonzero where a pixel is judged */
    uint32_t mask_width, mask_height;
};

struct judged_pair {
    struct raster expected, actual;
    bool is_copy; /* else they borrow their samples */
    parity_rect box;
    uint64_t pixels;
    uint8_t *chosen; /* a byte for each pixel of the whole frame; NULL if all are */
};

/* Different sizes are PARITY_EMISMATCH. Choosing nothing is an error. The caller finishes the pair even after
 * a failure. */
int judged_pair_init(struct judged_pair *pair, const struct raster *expected, const struct raster *actual,
                     const struct golden_selection *selection, struct error *err);
/* Makes the pixels equal that are nonzero in `marks`, which covers the box. */
int judged_pair_equalise(struct judged_pair *pair, const uint8_t *marks, struct error *err);
void judged_pair_finish(struct judged_pair *pair);

#endif
