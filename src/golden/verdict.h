/* From two pictures to a verdict. */
#ifndef PARITY_GOLDEN_VERDICT_H
#define PARITY_GOLDEN_VERDICT_H

#include "golden/judged.h"
#include "golden/tiers.h"

struct golden_criterion {
    double value, limit; /* the limit is NaN if there is none */
    bool broken;
};

struct golden_flip {
    double mean, max, ppd;
    bool hdr;
};

/* Outliers that were forgiven count as equal, in all but the criteria of the allowance. */
struct golden_result {
    parity_verdict verdict; /* pass or fail */
    const char *tier;       /* static */
    uint32_t width, height;
    uint64_t judged, forgiven; /* pixels */
    bool black;                /* both pictures are, wherever they were judged */
    struct golden_metrics metrics;
    struct golden_criterion criteria[MEASURE_COUNT];
    struct golden_flip flip;  /* only if FLIP has a limit */
    struct picture inputs[2]; /* expected and actual, without their pixels */
};

/* For the diff picture of a fail. Each has a value for each pixel of the frame. */
struct golden_maps {
    uint8_t *steps;  /* as golden_measure gives them */
    float *flip;     /* NULL unless it was measured */
    uint8_t *judged; /* NULL if all were */
};

/* maps is NULL, or zeroed; the caller finishes them even after a failure. */
int golden_judge(const struct raster *expected, const struct raster *actual,
                 const struct golden_settings *settings, const struct golden_selection *selection,
                 struct thread_pool *pool, struct golden_result *result, struct golden_maps *maps,
                 struct error *err);
void golden_maps_finish(struct golden_maps *maps);

static inline bool golden_has_limit(const struct golden_result *result, enum golden_measure measure)
{
    return !isnan(result->criteria[measure].limit);
}

/* How far apart the pictures are, to rank results by: the mean difference of a pixel in 8-bit steps. */
static inline double golden_distance(const struct golden_result *result)
{
    return golden_is_finite(&result->metrics) ? result->metrics.total_diff / (double)result->judged
                                              : INFINITY;
}

#endif
