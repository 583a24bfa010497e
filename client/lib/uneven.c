#include "client/lib/uneven.h"

#include <math.h>
#include <stdlib.h>

static size_t pixels_of(const struct counted_sums *sums)
{
    return (size_t)sums->width * sums->height;
}

int uneven_init(struct uneven *uneven, const struct counted_sums *shape, struct error *err)
{
    size_t pixels = pixels_of(shape);
    *uneven = (struct uneven){.first_counts = calloc(pixels, sizeof(uint32_t)),
                              .last_counts = calloc(pixels, sizeof(uint32_t)),
                              .last_means = calloc(pixels * layers_channels(shape->layers), sizeof(float))};
    return uneven->first_counts && uneven->last_counts && uneven->last_means ? PARITY_OK
                                                                             : error_no_memory(err);
}

void uneven_finish(struct uneven *uneven)
{
    free(uneven->first_counts);
    free(uneven->last_counts);
    free(uneven->last_means);
}

/* The spread of equal weights gives the variance of their mean however each push's noise differs. Unequal
 * ones understate it where a heavier push is not as much better. So the weight departs from the first push's
 * only as far as every pixel's count has. */
uint64_t uneven_weight(const struct uneven *uneven, const struct counted_sums *sums)
{
    if (sums->even && uneven->first_even)
        return sums->counts[0];
    double total = 0, least = INFINITY, most = 0;
    for (size_t pixel = 0; pixel < pixels_of(sums); pixel++) {
        double growth = (double)sums->counts[pixel] / MAX(uneven->first_counts[pixel], 1);
        total += sums->counts[pixel];
        least = MIN(least, growth);
        most = MAX(most, growth);
    }
    double weight = uneven->first_weight ? (double)uneven->first_weight * MAX(least, MIN(1, most))
                                         : total / (double)pixels_of(sums);
    return (uint64_t)MAX(weight + 0.5, 1);
}

/* One sample has no spread of its own. Its squared distance from a mean of m others is, on average, its
 * variance times 1 + 1/m. They are the pixel's own of an earlier push, or else a neighbour's, which errs
 * high. `at` is the value's index, in a plane of that width. */
static double lone_variance(const struct uneven *uneven, const struct counted_sums *sums, size_t pixel,
                            size_t at, size_t width)
{
    double others = uneven->last_counts[pixel], mean = uneven->last_means[at];
    if (others == 0) {
        bool left = pixel % sums->width > 0 || pixel + 1 == pixels_of(sums);
        others = sums->counts[left ? pixel - 1 : pixel + 1];
        mean = sums->sums[left ? at - width : at + width] / others;
    }
    double distance = sums->sums[at] - mean;
    return isfinite(distance) ? distance * distance * others / (others + 1) : 0;
}

/* N samples with the mean m, and the variance v of that mean, have the sums N m and N m^2 + N (N - 1) v. A
 * job that folds such pushes estimates the variance of its mean without bias, whatever their counts were. */
void uneven_rescale(const struct uneven *uneven, const struct counted_sums *sums, uint64_t weight,
                    double *into)
{
    const struct layers *layers = sums->layers;
    size_t squares = pixels_of(sums) * layers_channels(layers), at = 0;
    double nominal = (double)weight;
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count; layer++) {
        for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS) {
            for (size_t i = 0, width = plane_width(layer, first); i < width * pixels_of(sums); i++, at++) {
                size_t pixel = i / width;
                double count = sums->counts[pixel], mean = sums->sums[at] / count;
                double variance = count > 1
                                      ? MAX(sums->sums[squares + at] / count - mean * mean, 0) / (count - 1)
                                      : lone_variance(uneven, sums, pixel, at, width);
                into[at] = nominal * mean;
                into[squares + at] = nominal * (mean * mean + (nominal - 1) * variance);
            }
        }
    }
}

void uneven_remember(struct uneven *uneven, const struct counted_sums *sums, uint64_t weight)
{
    const struct layers *layers = sums->layers;
    size_t pixels = pixels_of(sums), at = 0;
    if (!uneven->first_weight) {
        uneven->first_weight = weight;
        uneven->first_even = sums->even;
        memcpy(uneven->first_counts, sums->counts, pixels * sizeof *sums->counts);
    }
    if (sums->even) /* most films never need the rest */
        return;
    memcpy(uneven->last_counts, sums->counts, pixels * sizeof *sums->counts);
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count; layer++)
        for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS)
            for (size_t pixel = 0; pixel < pixels; pixel++)
                for (size_t end = at + plane_width(layer, first); at < end; at++)
                    uneven->last_means[at] = (float)(sums->sums[at] / sums->counts[pixel]);
}
