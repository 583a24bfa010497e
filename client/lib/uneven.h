/* Sums whose pixels had unequal numbers of samples. A job has one weight for each push, so each pixel becomes
 * the sums of that many nominal samples, with its own mean and its own variance of that mean.
 *
 * A pixel's pushes are not pooled by its own counts. The sequential method measures noise by the spread of
 * independent pushes, and would find too little of it wherever the counts fall. */
#ifndef PARITY_LIB_UNEVEN_H
#define PARITY_LIB_UNEVEN_H

#include "base/layers.h"

/* Pixels' sums, packed with their squares, and each pixel's count. */
struct counted_sums {
    const struct layers *layers;
    uint32_t width, height;
    double *sums;
    uint32_t *counts;
    bool even; /* the counts are all alike */
};

/* What a film remembers of its pushes. */
struct uneven {
    uint64_t first_weight; /* 0 before the first */
    bool first_even;
    uint32_t *first_counts;
    uint32_t *last_counts; /* these two are of the last push that was not even; zero before it */
    float *last_means;
};

int uneven_init(struct uneven *uneven, const struct counted_sums *shape, struct error *err);
void uneven_finish(struct uneven *uneven);

/* These need a sample in every pixel. If all have always had as many as each other, the weight is that. */
uint64_t uneven_weight(const struct uneven *uneven, const struct counted_sums *sums);
void uneven_rescale(const struct uneven *uneven, const struct counted_sums *sums, uint64_t weight,
                    double *into);
/* After they were pushed. */
void uneven_remember(struct uneven *uneven, const struct counted_sums *sums, uint64_t weight);

#endif
