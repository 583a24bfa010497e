/* A caller's pixels where they lie, and the one walk that reads them. "Packed" is as base/layers.h says, with
 * the squares of sums after the sums. */
#ifndef PARITY_LIB_PIXELS_H
#define PARITY_LIB_PIXELS_H

#include "base/layers.h"

#define LINE_BYTES 64u /* of the cache */

/* Where one layer is. */
struct view {
    const char *top[2]; /* its top left pixel: of the values, and of the squares */
    size_t pixel_stride;
    ptrdiff_t row_stride;
    bool in_planes; /* it is packed, and has no strides */
};

struct pixels {
    uint32_t width, height;
    uint32_t parts; /* 2 for sums */
    size_t value_bytes;
    const struct layers *layers;
    const struct view *views; /* one for each layer; NULL if they are... */
    const char *packed[2];    /* ...these */
};

/* Pixels like these, but packed in that memory. */
struct pixels pixels_packed_in(const struct pixels *like, const void *memory);
/* Puts the layers in the order of `wanted`, if they are the same set. `views` has room for them all. */
int pixels_reorder(struct pixels *pixels, struct view *views, const char *wanted_name,
                   const struct layers *wanted, const char *name, struct error *err);

/* Of one part. */
size_t pixels_values(const struct pixels *pixels);
/* NULL unless that part lies packed already. */
const void *pixels_in_place(const struct pixels *pixels, uint32_t part);

/* Values that follow one another once packed. They last until the visitor returns. */
struct run {
    const void *values;
    size_t count;
    size_t at; /* the first one's index, once packed */
    uint32_t layer;
};
typedef void (*run_visitor)(const struct run *run, void *context);

/* For a tile: the size of the whole picture, and the tile's top left in it. */
struct placement {
    uint32_t width, height, x, y;
};

/* Visits every value once. `place` is NULL for a whole picture. */
void pixels_visit(const struct pixels *pixels, const struct placement *place, run_visitor visit,
                  void *context);

#endif
