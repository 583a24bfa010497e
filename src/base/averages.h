/* Batches from running averages. With A the average of the first M samples and B that of the first N, the
 * samples between them have the mean A + (B - A) N / (N - M).
 *
 * That magnifies the averages' rounding by N / (N - M). The errors of successive batches cancel in a job's
 * mean, but add to its variance, and in the end the average no longer moves at all. */
#ifndef PARITY_BASE_AVERAGES_H
#define PARITY_BASE_AVERAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One layer's way from one average to the next. */
struct average_step {
    double magnification;
    float spacing, least_spacing; /* of the averages' values: relative, and near zero */
    float jitter;                 /* in spacings: a value that moves further has noise */
    bool fine;                    /* even magnified, the rounding is too small to matter */
    size_t values, noisy, lost;   /* the last are noisy, but moved by no more than their rounding */
};

/* `half`: the averages were rounded to 16 bits. *was_fine starts false, and is kept from step to step. */
struct average_step average_step(uint64_t samples_before, uint64_t samples, bool half, bool *was_fine);

/* Takes some or all of the layer's values. `noisy` starts as zeros, and is kept from step to step too.
 * `batch` may be `before` or `after`. */
void average_step_take(struct average_step *step, const float *before, const float *after, float *batch,
                       uint8_t *noisy, size_t count);

/* Whether the rounding has come to rival the batch's own noise. */
bool average_step_is_coarse(const struct average_step *step);

#endif
