/* How two pictures of one size differ. The result is the same on every thread count and instruction set. */
#ifndef PARITY_GOLDEN_METRICS_H
#define PARITY_GOLDEN_METRICS_H

#include "base/thread_pool.h"
#include "golden/dispatch.h"
#include "image/raster.h"

struct pixel_place {
    uint32_t x, y;
};

struct nonfinite_pixels {
    uint64_t count;
    struct pixel_place first;
};

struct golden_metrics {
    uint32_t width, height;
    struct nonfinite_pixels nonfinite_expected, nonfinite_actual;

    /* With any non-finite pixel nothing below is measured, and the four reals are NaN. */
    double ssim, max_delta_e;
    double max_diff, max_alpha_diff;             /* in 8-bit steps; max_diff covers alpha too */
    uint64_t changed;                            /* pixels */
    struct pixel_place worst;                    /* a changed pixel that differs by max_diff */
    struct pixel_place changed_min, changed_max; /* the corners of the box round them all */
};

/* steps is NULL, or a zeroed byte for each pixel. It gets the pixel's difference in 8-bit steps, rounded up;
 * 255 where either is not finite. */
int golden_measure(const struct raster *expected, const struct raster *actual, struct thread_pool *pool,
                   enum vector_width vectors, struct golden_metrics *metrics, uint8_t *steps,
                   struct error *err);

static inline bool golden_is_finite(const struct golden_metrics *metrics)
{
    return metrics->nonfinite_expected.count == 0 && metrics->nonfinite_actual.count == 0;
}

#endif
