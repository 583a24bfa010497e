/* How to show two pictures so that their difference can be seen. */
#ifndef PARITY_IMAGE_DIFF_VIEW_H
#define PARITY_IMAGE_DIFF_VIEW_H

#include "image/diff_panels.h"
#include "image/shading.h"

#define ALPHA_CHANNEL 3

struct diff_view {
    struct shading shading;
    bool ignores_alpha; /* a colour changed that alpha would hide */
    bool alpha_changed;
};

struct diff_view diff_view_choose(const struct diff_panels *panels);
/* A pixel's red, green or blue on the screen, before its alpha is applied. */
uint8_t diff_view_byte(const struct diff_view *view, const struct raster *raster, size_t pixel,
                       unsigned channel);

#endif
