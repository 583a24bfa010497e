/* The absolute and relative errors of a pixel's values, alpha included, as OpenImageIO's idiff has them. */
#ifndef PARITY_GOLDEN_PIXEL_ERRORS_H
#define PARITY_GOLDEN_PIXEL_ERRORS_H

#include "base/util.h"
#include "golden/measures.h"
#include "golden/tile.h"

/* The largest of each. The first two leave out the values that are within the other's limit. */
struct pixel_errors {
    double absolute, relative, any_absolute;
};

static inline void pixel_errors_raise(struct pixel_errors *errors, const struct pixel_errors *other)
{
    errors->absolute = MAX(errors->absolute, other->absolute);
    errors->relative = MAX(errors->relative, other->relative);
    errors->any_absolute = MAX(errors->any_absolute, other->any_absolute);
}

/* As it is stored, with white at 1. Only against a float is an integer colour decoded to linear light. */
static inline double comparable_value(const struct tile_source *source, const struct tile_source *other,
                                      size_t pixel, unsigned channel)
{
    const struct raster *raster = source->raster;
    double value = raster_value(raster, pixel, channel);
    if (raster->type == SAMPLE_FLOAT || other->raster->type != SAMPLE_FLOAT || channel == ALPHA)
        return value;
    return source->linear_table[lround(value * (raster->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX))];
}

static inline struct pixel_errors pixel_errors_at(const struct tile_source *expected,
                                                  const struct tile_source *actual, size_t pixel,
                                                  const double limits[MEASURE_COUNT])
{
    struct pixel_errors errors = {0};
    for (unsigned channel = 0; channel <= ALPHA; channel++) {
        double a = comparable_value(expected, actual, pixel, channel);
        double b = comparable_value(actual, expected, pixel, channel);
        if (a == b)
            continue;
        double absolute = fabs(a - b), relative = 2 * absolute / (fabs(a) + fabs(b));
        pixel_errors_raise(
            &errors, &(struct pixel_errors){relative <= limits[MEASURE_REL_ERROR] ? 0 : absolute,
                                            absolute <= limits[MEASURE_ABS_ERROR] ? 0 : relative, absolute});
    }
    return errors;
}

#endif
