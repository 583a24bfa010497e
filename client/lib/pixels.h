/* A caller's pixels, with the layout's defaults filled in. */
#ifndef PARITY_LIB_PIXELS_H
#define PARITY_LIB_PIXELS_H

#include <stdbool.h>

#include "base/error.h"
#include "parity.h"

struct view {
    const void *pixels;
    parity_layout layout;
    size_t value_bytes;
};

int view_init(struct view *view, const void *pixels, const parity_layout *layout, size_t value_bytes,
              struct error *err);
/* y counts from the picture's top. */
const void *view_row(const struct view *view, uint32_t y);

/* Packed is as the daemon takes it: RGB, top row first, with no padding. */
bool view_is_packed(const struct view *view);
size_t view_packed_bytes(const struct view *view);
/* Both copy, unless into is NULL. False if a value is NaN or Inf. */
bool view_pack_row(const struct view *view, uint32_t y, void *into);
bool view_pack(const struct view *view, void *into);
/* Writes two views, packed and in double, less `less` if that is not NULL. False as above. */
bool views_widen(const struct view *views, const double *less, double *into);

#endif
