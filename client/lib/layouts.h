/* Checks how a caller says that its pixels lie. `pixels` must have its parts and value_bytes already. */
#ifndef PARITY_LIB_LAYOUTS_H
#define PARITY_LIB_LAYOUTS_H

#include "client/lib/pixels.h"
#include "parity.h"

/* What layered pixels point into. It is large, so a plain push does without. */
struct layered {
    struct layers layers;
    struct view views[PARITY_CHANNELS_MAX];
};

/* Plain pixels have one view. `squares` is for sums. */
int pixels_from_layout(struct pixels *pixels, struct view *view, const parity_layout *layout,
                       const void *values, const void *squares, struct error *err);
/* Of the layout, this takes only the size and bottom_up. */
int pixels_from_layers(struct pixels *pixels, struct layered *room, const parity_layout *layout,
                       const parity_layer *layers, uint32_t count, struct error *err);
/* Only their names and channels. */
int layers_from_caller(struct layers *ours, const parity_layer *layers, uint32_t count, struct error *err);

#endif
