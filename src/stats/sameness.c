#include "stats/sameness.h"

#include <math.h>

#include "stats/diagnosis.h"

/* Relative to a value: a hundred steps of a float, and one of a half. */
#define FLOAT_ROUNDING 1e-5
#define HALF_ROUNDING 1e-3

/* The pixels that are further than `share` from the first one, or else whose pushes are from one another. */
static size_t count_beyond(const struct accumulator *job, double share, bool across_picture, size_t enough)
{
    double gap_scale = 4 * pixel_variance_scale(job); /* from M2 to the squared gap between two pushes */
    uint32_t width = job->grid.width;
    size_t count = 0;
    for (const struct plane *plane = job->planes; plane < job->planes + job->plane_count; plane++) {
        struct pixel first = plane_pixel(plane, 0, 0);
        for (size_t i = 0; i < (size_t)width * job->grid.height && count < enough; i++) {
            struct pixel pixel = plane_pixel(plane, (uint32_t)(i % width), (uint32_t)(i / width));
            bool is_beyond = false;
            for (uint32_t c = 0; c < PLANE_CHANNELS; c++) {
                double gap =
                    across_picture ? fabs(pixel.mean[c] - first.mean[c]) : sqrt(gap_scale * pixel.m2[c]);
                is_beyond |= gap > fmax(share, job->half ? HALF_ROUNDING : 0) * fabs(pixel.mean[c]);
            }
            count += is_beyond;
        }
    }
    return count;
}

size_t count_noisy_pixels(const struct accumulator *job, size_t enough)
{
    return count_beyond(job, FLOAT_ROUNDING, false, enough);
}

bool picture_is_flat(const struct accumulator *job)
{
    return count_beyond(job, DIAGNOSIS_FLAT, true, 1) == 0;
}
