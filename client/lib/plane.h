/* A caller's pixels, with the layout's defaults filled in. */
#ifndef PARITY_LIB_PLANE_H
#define PARITY_LIB_PLANE_H

#include <stdbool.h>

#include "base/error.h"
#include "parity.h"

struct plane {
    const void *pixels;
    parity_layout layout;
    size_t value_bytes;
};

int plane_init(struct plane *plane, const void *pixels, const parity_layout *layout, size_t value_bytes,
               struct error *err);
/* y counts from the picture's top. */
const void *plane_row(const struct plane *plane, uint32_t y);

/* Packed is as the daemon takes it: RGB, top row first, with no padding. */
bool plane_is_packed(const struct plane *plane);
size_t plane_packed_bytes(const struct plane *plane);
/* Both copy, unless into is NULL. False if a value is NaN or Inf. */
bool plane_pack_row(const struct plane *plane, uint32_t y, void *into);
bool plane_pack(const struct plane *plane, void *into);
/* Writes two planes, packed and in double, less `less` if that is not NULL. False as above. */
bool planes_widen(const struct plane *planes, const double *less, double *into);

#endif
