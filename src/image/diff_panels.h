/* The picture of a failed golden: expected, actual and difference, side by side. It chooses an exposure at
 * which the change shows, and marks NaN and Inf. */
#ifndef PARITY_IMAGE_DIFF_PANELS_H
#define PARITY_IMAGE_DIFF_PANELS_H

#include "image/raster.h"

struct diff_panels {
    const struct raster *expected, *actual; /* expected may be NULL */
    /* Each pixel's difference in 8-bit steps, rounded up. NULL if the two were not compared: then they may
     * differ in size, and the focus, `flip` and `judged` are not used. */
    const uint8_t *steps;
    uint32_t focus_x, focus_y; /* the pixel to magnify */
    const char *caption;
    const float *flip;     /* each pixel's FLIP error, from 0 to 1, for one more panel; may be NULL */
    const uint8_t *judged; /* 0 for each pixel that a mask or region left out; may be NULL */
};

/* Writes a sheet (sheet.h). */
int diff_panels_write(const char *path, const struct diff_panels *panels, struct error *err);

static inline bool diff_is_judged(const struct diff_panels *panels, size_t pixel)
{
    return !panels->judged || panels->judged[pixel];
}

static inline bool diff_is_changed(const struct diff_panels *panels, size_t pixel)
{
    return panels->steps[pixel] && diff_is_judged(panels, pixel);
}

#endif
