/* HDR FLIP is the largest LDR FLIP at each pixel over a range of exposures, each tone mapped. */
#ifndef PARITY_GOLDEN_FLIP_EXPOSURES_H
#define PARITY_GOLDEN_FLIP_EXPOSURES_H

#include "golden/tile.h"

/* Narkowicz's fit to the ACES curve, x (A x + B) / (x (C x + D) + E), without its own exposure of 1 / 0.6. */
#define TONE_A (2.51f * 0.6f * 0.6f)
#define TONE_B (0.03f * 0.6f)
#define TONE_C (2.43f * 0.6f * 0.6f)
#define TONE_D (0.59f * 0.6f)
#define TONE_E 0.14f

struct flip_exposures {
    double start, stop; /* in stops: they show the brightest pixel, and the median one */
    unsigned count;     /* evenly spaced, both ends included */
    /* FLIP takes negative values as black, which would hide a change to signed data, such as normals. Such
     * pictures are also compared negated, at the same exposures. */
    bool negated_too;
};

int flip_choose_exposures(const struct tile_source *expected, const struct tile_source *actual,
                          struct flip_exposures *exposures, struct error *err);

/* Linear R, G and B of count pixels, from the one with index first. */
void flip_load_linear(const struct tile_source *source, size_t first, size_t count, float *red, float *green,
                      float *blue);

#endif
