#include "stats/layer_summary.h"

#include <math.h>

double summarise_layer(const struct accumulator *accumulator, uint32_t index, double *means)
{
    const struct grid *grid = &accumulator->grid;
    const struct plane *planes = accumulator_layer(accumulator, index);
    uint32_t channels = accumulator->layers->items[index].channels;
    bool empty = accumulator->weights.count == 0 && !is_picture(accumulator);
    double m2 = 0, magnitude = 0, values = (double)channels * grid->width * grid->height;
    for (uint32_t channel = 0; channel < channels; channel++) {
        const struct plane *plane = &planes[channel / PLANE_CHANNELS];
        size_t c = channel % PLANE_CHANNELS;
        means[channel] = empty ? NAN : plane->cells.mean[PLANE_CHANNELS * (grid->cells - 1) + c];
        for (size_t i = c; i < PLANE_CHANNELS * grid->blocks; i += PLANE_CHANNELS) {
            m2 += plane->blocks.m2[i];
            magnitude += plane->blocks.magnitude[i];
        }
    }
    double error = sqrt(m2 * pixel_variance_scale(accumulator) / values);
    return magnitude > 0 ? error / (magnitude / values) : error;
}
