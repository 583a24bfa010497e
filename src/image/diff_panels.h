/* The picture of a failed golden: expected, actual and difference, side by side. */
#ifndef PARITY_IMAGE_DIFF_PANELS_H
#define PARITY_IMAGE_DIFF_PANELS_H

#include "image/raster.h"

struct diff_panels {
    const struct raster *expected, *actual; /* of one size */
    const uint8_t *steps;                   /* each pixel's difference in 8-bit steps, rounded up */
    uint32_t focus_x, focus_y;              /* the pixel to magnify */
    const char *caption;
};

int diff_panels_write(const char *path, const struct diff_panels *panels, struct error *err);

#endif
