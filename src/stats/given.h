/* A finished picture in place of pushes: a converged reference, or an exact one. */
#ifndef PARITY_STATS_GIVEN_H
#define PARITY_STATS_GIVEN_H

#include "stats/accumulator.h"

struct given_picture {
    uint32_t width, height;
    const struct layers *layers; /* NULL: plain */
    parity_noise origin;         /* any but PARITY_NOISE_MEASURED */
    uint64_t samples;            /* per pixel; 0 if unknown, which PARITY_NOISE_BORROWED cannot be */
    struct colour_space colour;
    bool lossy, half;

    /* Packed, as base/layers.h says. The variance is that of the mean for PARITY_NOISE_GIVEN, and that of one
     * sample for PARITY_NOISE_PER_SAMPLE. The others have none. */
    parity_precision precision;
    const void *mean, *variance;
    /* For PARITY_NOISE_GIVEN: NULL, or what layer_get_spread gave for each of the layers, in their order.
     * Without it the pixels are taken to be independent. */
    const double *const *spreads;
};

/* Refuses NaN, Inf and a negative variance, naming the first. */
int accumulator_from_picture(const struct given_picture *picture, struct accumulator **accumulator,
                             struct error *err);

/* A layer's spread is what its pixels' variances leave out: how the means of its cells vary together. With
 * it, an exported job gives the job's own verdict. A job has one if it is a picture that was given one, or
 * has enough pushes for the sequential method. */
bool accumulator_has_spread(const struct accumulator *accumulator);
size_t layer_spread_values(uint32_t width, uint32_t height, uint32_t channels);
void layer_get_spread(const struct accumulator *accumulator, uint32_t layer, double *spread);

#endif
