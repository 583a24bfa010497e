/* Which of an EXR's layers a request reads, and what it leaves out. */
#ifndef PARITY_IMAGE_EXR_SELECTION_H
#define PARITY_IMAGE_EXR_SELECTION_H

#include "image/exr_layers.h"

struct exr_selection {
    struct layers layers;                          /* as a job is to hold them */
    struct exr_layer sources[PARITY_CHANNELS_MAX]; /* of each. A scalar that is read as grey is narrower */
    const struct exr_channel *alpha;               /* of a raster; may be NULL */
    bool with_variance;
};

/* The selection must start as all zero. Messages name no file. */
int exr_select(const struct exr_contents *contents, const struct layer_request *request,
               struct exr_selection *selection, struct channel_choice *choice, struct error *err);

#endif
