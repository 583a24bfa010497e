/* What a job shows about its own noise, for the warnings of both methods. */
#ifndef PARITY_STATS_DIAGNOSIS_H
#define PARITY_STATS_DIAGNOSIS_H

#include "stats/accumulator.h"
#include "stats/selection.h"

/* Typical values come from about this many blocks, so that they cost little beside the verdict. */
#define DIAGNOSIS_SAMPLE ((size_t)1024)
#define DIAGNOSIS_FLAT 1e-4 /* relative differences below this are a renderer's rounding */

/* The step between sampled blocks. It shares no factor with the row length, so it visits every column. */
size_t diagnosis_stride(const struct selection *selection, const struct level *blocks);
/* The same, for a sample of about that many. */
size_t stride_for(size_t sample, const struct selection *selection, const struct level *blocks);

/* If some channel's pixels largely cancel, the mean size of a pixel in the largest channel; else 0. */
double signed_magnitude(const struct plane *plane, const struct selection *selection);

/* Whether a lone channel has a depth's far background among the pixels selected, and surfaces too. */
bool has_far_background(const struct plane *plane, const struct selection *selection);

/* Whether every selected pixel is 0, but for its alpha. The blocks that the selection cuts may be left out.
 */
bool layer_is_black(const struct accumulator *job, uint32_t layer, const struct selection *selection,
                    bool in_cut_blocks);

struct diagnosis {
    bool correlated, fireflies;
    double variance_ratio; /* of means over pushes, to what independent pixels give */
    double skewness;       /* of one push's block means, averaged over blocks */
};

/* `independent` is the variance that the selection's mean would have with independent pixels, summed over the
 * channels; 0 if unknown. */
struct diagnosis diagnose(const struct plane *plane, const struct selection *selection, double independent);

#endif
