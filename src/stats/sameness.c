#include "stats/sameness.h"

#include <math.h>

#include "stats/diagnosis.h"

/* Relative to a value: a hundred steps of a float, and one of a half. */
#define FLOAT_ROUNDING 1e-5
#define HALF_ROUNDING 1e-3

/* Whether every value is within `share` of the first pixel's, or else its pushes of one another. */
static bool all_within(const struct accumulator *job, double share, bool across_picture)
{
    double gap_scale = 4 * pixel_variance_scale(job); /* from M2 to the squared gap between two pushes */
    uint32_t width = job->grid.width;
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++) {
        struct pixel first = plane_pixel(plane, 0, 0);
        for (size_t i = 0; i < (size_t)width * job->grid.height; i++) {
            struct pixel pixel = plane_pixel(plane, (uint32_t)(i % width), (uint32_t)(i / width));
            for (uint32_t c = 0; c < PLANE_CHANNELS; c++) {
                double gap =
                    across_picture ? fabs(pixel.mean[c] - first.mean[c]) : sqrt(gap_scale * pixel.m2[c]);
                if (gap > fmax(share, job->half ? HALF_ROUNDING : 0) * fabs(pixel.mean[c]))
                    return false;
            }
        }
    }
    return true;
}

bool pushes_differ_by_rounding_only(const struct accumulator *job)
{
    return all_within(job, FLOAT_ROUNDING, false);
}

bool picture_is_flat(const struct accumulator *job)
{
    return all_within(job, DIAGNOSIS_FLAT, true);
}
