/* FLIP: how large a difference looks to someone who flips between two pictures, from 0 to 1 at each pixel.
 * LDR FLIP is from Andersson et al. (2020), and HDR FLIP from Andersson et al. (2021). The result is the same
 * on every thread count and instruction set. */
#ifndef PARITY_GOLDEN_FLIP_H
#define PARITY_GOLDEN_FLIP_H

#include "base/thread_pool.h"
#include "golden/dispatch.h"
#include "golden/flip_exposures.h"

/* A screen 3840 pixels wide, seen from as far as it is wide: 3840 pi / 180. */
#define FLIP_DEFAULT_PPD 67.02064327658226

struct flip_figures {
    double mean, max;
    bool hdr;                        /* if either picture is float */
    struct flip_exposures exposures; /* zero unless hdr */
};

/* ppd is the pixels in one degree of the view, from LIMIT_LEAST_PPD to LIMIT_MOST_PPD. errors is NULL, or
 * gets a value for each pixel. FLIP does not see alpha, and takes NaN as black: golden_measure finds both. */
int flip_measure(const struct raster *expected, const struct raster *actual, double ppd,
                 struct thread_pool *pool, enum vector_width vectors, struct flip_figures *figures,
                 float *errors, struct error *err);

#endif
