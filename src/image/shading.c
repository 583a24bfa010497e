#include "image/shading.h"

#include <stdio.h>

#include "base/figures.h"
#include "image/srgb.h"

#define FAR_AWAY 1e7f     /* a depth past this is a background, or borders on one */
#define SIGNED_SHARE 0.05 /* of the magnitude, below zero */

uint8_t shade(struct shading shading, float value)
{
    if (shading.signed_range > 0)
        return (uint8_t)lround(127.5 * (1 + fmax(-1, fmin(value / shading.signed_range, 1))));
    return srgb_byte(ldexp(value, shading.exposure));
}

/* Of the values that are not zero, and are below a limit. */
struct census {
    double count, logs, magnitude, negative, largest;
};

static struct census take_census(const float *picture, size_t values, float limit)
{
    struct census census = {0};
    for (size_t i = 0; i < values; i++) {
        float size = fabsf(picture[i]);
        if (size > 0 && size < limit) {
            census.count++;
            census.logs += log2f(size);
            census.magnitude += size;
            census.negative += picture[i] < 0 ? size : 0;
            census.largest = fmax(census.largest, size);
        }
    }
    return census;
}

struct shading choose_shading(const float *picture, const float *spare, size_t values, bool may_be_depth)
{
    struct shading shading = {0};
    struct census census = take_census(picture, values, may_be_depth ? FAR_AWAY : INFINITY);
    if (census.count == 0)
        census = take_census(picture, values, INFINITY);
    if (census.count == 0)
        census = take_census(spare, values, INFINITY);
    double above_grey = census.count > 0 ? census.logs / census.count - log2(0.18) : 0;
    if (census.negative > SIGNED_SHARE * census.magnitude)
        shading.signed_range = fmin(census.largest, 4 * census.magnitude / census.count);
    else if (above_grey < -3 || above_grey > 1.5)
        shading.exposure = -(int)lround(above_grey);
    return shading;
}

struct shading_text shading_text(struct shading shading)
{
    struct shading_text said;
    struct figure range = number(shading.signed_range, 2);
    if (shading.signed_range > 0)
        snprintf(said.text, sizeof said.text, "shown from -%s to +%s", range.text, range.text);
    else
        snprintf(said.text, sizeof said.text, "shown at %s%d EV", shading.exposure > 0 ? "+" : "",
                 shading.exposure);
    return said;
}
