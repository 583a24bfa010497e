/* Packing pixels, as fast as memory allows. */
#ifndef PARITY_LIB_PACKING_H
#define PARITY_LIB_PACKING_H

#include "client/lib/pixels.h"

/* Copies, unless into is NULL. False if a value is NaN or Inf. */
bool pixels_pack(const struct pixels *pixels, const struct placement *place, void *into);
bool pixels_equal(const struct pixels *pixels, const struct placement *place, const void *packed);

bool values_are_finite(const void *values, size_t count, size_t value_bytes);

#endif
