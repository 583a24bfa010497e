/* An EXR's channels as a job would hold them: each group is a layer, but for its alpha, which is another. */
#ifndef PARITY_IMAGE_EXR_LAYERS_H
#define PARITY_IMAGE_EXR_LAYERS_H

#include "image/exr_groups.h"

struct exr_layer {
    const struct exr_group *group;
    const struct exr_channel *const *channels;
    uint32_t width;
    bool is_picture; /* the colour or the grey of its group */
    char name[EXR_FULL_NAME_BYTES];
};

/* Its channels are luminance and chroma, from which red, green and blue are made. */
static inline bool is_rebuilt(const struct exr_layer *layer)
{
    return layer->is_picture && layer->group->kind == GROUP_LUMINANCE_CHROMA;
}

struct exr_contents {
    const struct exr_channel *channels;
    size_t channel_count, count;
    struct exr_layer *layers;
    bool is_export;           /* every channel has its variance beside it */
    struct phrase view_layer; /* with its dot; "" unless the file has just one */
    struct exr_group *groups;
    const struct exr_group **owners; /* of each channel; NULL for a deep one */
    const struct exr_channel **in_order;
};

/* Borrows the channels. The caller finishes the contents even after a failure. Messages here name no file. */
int exr_contents_init(struct exr_contents *contents, const struct exr_channel *channels, size_t count,
                      struct error *err);
void exr_contents_finish(struct exr_contents *contents);

/* Without the view layer, if the file has just one. */
const char *exr_plain_name(const struct exr_contents *contents, const struct exr_layer *layer);

/* What --layer names, or with `wanted` NULL the picture. One channel of a wider layer becomes a layer itself.
 * The error is PARITY_EFORMAT if there is none, and PARITY_EINVAL if there are several. */
int exr_find_layer(const struct exr_contents *contents, const char *wanted, struct exr_layer *found,
                   struct error *err);

/* Names for the channels of a layer of a file to be written, under which it reads back as it is. */
#define EXR_NAME_BYTES (PARITY_LAYER_NAME_MAX + PARITY_CHANNEL_NAME_MAX + 2)
int exr_name_channels(const struct layers *layers, uint32_t index, char (*names)[EXR_NAME_BYTES],
                      struct error *err);

#endif
