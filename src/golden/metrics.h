/* How two pictures of one size differ. The result is the same on every thread count and instruction set. */
#ifndef PARITY_GOLDEN_METRICS_H
#define PARITY_GOLDEN_METRICS_H

#include "base/thread_pool.h"
#include "golden/dispatch.h"
#include "golden/measures.h"
#include "image/raster.h"

struct golden_rules {
    double limits[MEASURE_COUNT];
    bool rounds_halves; /* colours that are one step of a half float apart differ by no 8-bit steps */
};

struct pixel_place {
    uint32_t x, y;
};

struct nonfinite_pixels {
    uint64_t count;
    struct pixel_place first;
};

struct golden_metrics {
    struct nonfinite_pixels nonfinite_expected, nonfinite_actual;

    /* With any non-finite pixel nothing below is measured, and all is zero. */
    double ssim, max_delta_e;
    double max_diff, max_alpha_diff;             /* in 8-bit steps; max_diff covers alpha too */
    double total_diff;                           /* of every pixel, each counted up to white */
    uint64_t changed;                            /* pixels */
    struct pixel_place worst;                    /* a changed pixel that differs by max_diff */
    struct pixel_place changed_min, changed_max; /* the corners of the box round them all */

    /* These only if the rules limit them. A value may keep to either limit on its error, so each of the first
     * two leaves out the values that are within the other's limit. */
    double max_abs_error, max_rel_error, max_any_abs_error;
    uint64_t outliers;
};

/* Each is NULL, or a zeroed byte for each pixel. */
struct golden_marks {
    uint8_t *steps; /* gets the difference in 8-bit steps, rounded up; 255 where either is not finite */
    uint8_t *outliers;
};

int golden_measure(const struct raster *expected, const struct raster *actual,
                   const struct golden_rules *rules, struct thread_pool *pool, enum vector_width vectors,
                   struct golden_metrics *metrics, struct golden_marks marks, struct error *err);

static inline bool golden_is_finite(const struct golden_metrics *metrics)
{
    return metrics->nonfinite_expected.count == 0 && metrics->nonfinite_actual.count == 0;
}

#endif
