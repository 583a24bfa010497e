/* What a job shows about its own noise and inputs, for the warnings of both methods. */
#ifndef PARITY_STATS_DIAGNOSIS_H
#define PARITY_STATS_DIAGNOSIS_H

#include "stats/query.h"
#include "stats/selection.h"

/* Typical values come from about this many blocks, so that they cost little beside the verdict. */
#define DIAGNOSIS_SAMPLE ((size_t)1024)

/* The step between sampled blocks. It shares no factor with the row length, so it visits every column. */
size_t diagnosis_stride(const struct selection *selection, const struct level *blocks);

struct diagnosis {
    bool correlated, fireflies;
    double variance_ratio; /* of means over pushes, to what independent pixels give */
    double skewness;       /* of one push's block means, averaged over blocks */
};

/* `independent` is the variance that the selection's mean would have with independent pixels, summed over the
 * channels; 0 if unknown. */
struct diagnosis diagnose(const struct accumulator *accumulator, const struct selection *selection,
                          double independent);

/* For when 16-bit floats, which can be off by that share, are too coarse for the question. */
void warn_of_rounding(double share, parity_result *result);

/* What is wrong with the pushes themselves, whichever method judged them. */
void warn_of_inputs(const struct query *query, parity_result *result);

#endif
