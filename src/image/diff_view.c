#include "image/diff_view.h"

#include "base/util.h"
#include "image/srgb.h"

#define SAMPLED_PIXELS 1024
#define MOST_STOPS 48 /* from the picture's own exposure */
#define VERY_DARK_STOPS                                                                                      \
    5 /* a picture that is encoded for display is left as it is, unless it needs as many */
/* A difference on the screen, in bytes, that is too small to see, and one that is plain. */
#define UNSEEN_BYTES 4
#define PLAIN_BYTES 32

/* The colours of some pixels in the expected picture and the actual one. */
struct sample {
    float values[2][3 * SAMPLED_PIXELS];
    size_t count;
};

static float linear_value(const struct raster *raster, size_t pixel, unsigned channel)
{
    double value = raster_value(raster, pixel, channel);
    return (float)(raster->type == SAMPLE_FLOAT ? value : linear_from_srgb(value));
}

uint8_t diff_view_byte(const struct diff_view *view, const struct raster *raster, size_t pixel,
                       unsigned channel)
{
    if (raster->type != SAMPLE_FLOAT && !view->shading.exposure && view->shading.signed_range == 0)
        return (uint8_t)(255 * raster_value(raster, pixel, channel) + 0.5);
    return shade(view->shading, linear_value(raster, pixel, channel));
}

static size_t pixels_of(const struct raster *raster)
{
    return (size_t)raster->width * raster->height;
}

/* By the golden ratio, so that no row or column is favoured. */
static void sample_evenly(const struct raster *raster, float *values)
{
    for (size_t i = 0; i < SAMPLED_PIXELS; i++)
        for (unsigned channel = 0; channel < 3; channel++)
            values[3 * i + channel] = linear_value(
                raster, (size_t)(fmod(0.6180339887498949 * (double)i, 1) * (double)pixels_of(raster)),
                channel);
}

static struct shading own_shading(const struct diff_panels *panels)
{
    const struct raster *leader = panels->expected ? panels->expected : panels->actual;
    struct sample sample;
    sample_evenly(leader, sample.values[0]);
    sample_evenly(panels->actual, sample.values[1]);
    struct shading shading =
        choose_shading(sample.values[0], sample.values[1], COUNT_OF(sample.values[0]), true);
    return leader->type == SAMPLE_FLOAT || shading.exposure >= VERY_DARK_STOPS ? shading
                                                                               : (struct shading){0};
}

static void sample_pixel(struct sample *sample, const struct diff_panels *panels, size_t pixel)
{
    for (unsigned channel = 0; channel < 3; channel++) {
        float expected = linear_value(panels->expected, pixel, channel),
              actual = linear_value(panels->actual, pixel, channel);
        bool finite = isfinite(expected) && isfinite(actual);
        sample->values[0][3 * sample->count + channel] = finite ? expected : 0;
        sample->values[1][3 * sample->count + channel] = finite ? actual : 0;
    }
    sample->count++;
}

/* The focus comes first. */
static void sample_changes(struct sample *sample, const struct diff_panels *panels, size_t changed)
{
    size_t stride = divide_up(changed, SAMPLED_PIXELS - 1);
    sample->count = 0;
    sample_pixel(sample, panels, (size_t)panels->focus_y * panels->actual->width + panels->focus_x);
    for (size_t pixel = 0, seen = 0; seen < changed; pixel++)
        if (diff_is_changed(panels, pixel) && seen++ % stride == 0)
            sample_pixel(sample, panels, pixel);
}

/* In bytes above the unseen. The focus counts as much as all the other changes. */
static double visibility(const struct sample *changes, struct shading shading)
{
    double total = 0;
    for (size_t i = 0; i < changes->count; i++) {
        int most = UNSEEN_BYTES;
        for (size_t at = 3 * i; at < 3 * i + 3; at++) {
            int apart = abs(shade(shading, changes->values[0][at]) - shade(shading, changes->values[1][at]));
            most = MAX(most, apart);
        }
        total += (MIN(most, PLAIN_BYTES) - UNSEEN_BYTES) / (i ? (double)changes->count - 1 : 1);
    }
    return total / 2;
}

/* Tries 0, -1, +1, -2... stops. */
static struct shading nth_nearest(struct shading shading, int n)
{
    int stops = n % 2 ? -(n + 1) / 2 : n / 2;
    return shading.signed_range > 0 ? (struct shading){0, ldexp(shading.signed_range, -stops)}
                                    : (struct shading){shading.exposure + stops};
}

/* Moves the exposure only if that shows the changes far better, and then as little as will do. Returns
 * whether any exposure shows them. */
static bool expose_for(const struct sample *changes, struct shading *shading)
{
    double seen[2 * MOST_STOPS + 1], best = 0;
    for (size_t n = 0; n < COUNT_OF(seen); n++)
        best = fmax(best, seen[n] = visibility(changes, nth_nearest(*shading, (int)n)));
    if (best < 2)
        return false;
    int n = 0;
    while (seen[0] < best / 4 && seen[n] < 0.9 * best)
        n++;
    *shading = nth_nearest(*shading, n);
    return true;
}

static bool has_negative(const struct sample *sample)
{
    for (size_t at = 0; at < 3 * sample->count; at++)
        if (sample->values[0][at] < 0 || sample->values[1][at] < 0)
            return true;
    return false;
}

static bool differs(const struct diff_panels *panels, size_t pixel, unsigned channel)
{
    double expected = raster_value(panels->expected, pixel, channel),
           actual = raster_value(panels->actual, pixel, channel);
    return expected < actual || expected > actual;
}

static bool hides_its_change(const struct diff_panels *panels, size_t pixel)
{
    return raster_value(panels->expected, pixel, ALPHA_CHANNEL) < 0.5 &&
           raster_value(panels->actual, pixel, ALPHA_CHANNEL) < 0.5 &&
           (differs(panels, pixel, 0) || differs(panels, pixel, 1) || differs(panels, pixel, 2));
}

struct diff_view diff_view_choose(const struct diff_panels *panels)
{
    struct diff_view view = {own_shading(panels)};
    size_t changed = 0;
    for (size_t pixel = 0; panels->steps && pixel < pixels_of(panels->actual); pixel++) {
        if (diff_is_changed(panels, pixel)) {
            changed++;
            view.ignores_alpha |= hides_its_change(panels, pixel);
            view.alpha_changed |= differs(panels, pixel, ALPHA_CHANNEL);
        }
    }
    if (!changed)
        return view;
    struct sample changes;
    struct shading with_signs = {.signed_range = 1};
    sample_changes(&changes, panels, changed);
    if (!expose_for(&changes, &view.shading) && has_negative(&changes) && expose_for(&changes, &with_signs))
        view.shading = with_signs;
    return view;
}
