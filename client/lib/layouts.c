#include "client/lib/layouts.h"

#include "base/names.h"
#include "base/stated_limits.h"
#include "client/lib/boundary.h"

/* Fills in the strides that are 0. */
static int view_init(struct view *view, const struct pixels *pixels, const parity_layer *layer,
                     bool bottom_up, struct error *err)
{
    size_t size = pixels->value_bytes, pixel_bytes = size * layer->channels;
    if (!layer->pixels || (pixels->parts == 2 && !layer->squares))
        return error_set(err, PARITY_EINVAL, "the %s are NULL", layer->pixels ? "squares" : "pixels");
    if (layer->in_planes && (layer->pixel_stride || layer->row_stride || bottom_up))
        return error_set(err, PARITY_EINVAL, "pixels that are in planes have no strides, and run top down");
    size_t pixel_stride = layer->pixel_stride ? layer->pixel_stride : pixel_bytes;
    if (pixel_stride < pixel_bytes || pixel_stride % size || pixel_stride > PTRDIFF_MAX / LIMIT_PIXELS)
        return error_set(err, PARITY_EINVAL,
                         "pixel_stride is %zu, and must be a multiple of %zu bytes and at least %zu",
                         pixel_stride, size, pixel_bytes);
    ptrdiff_t row_bytes = (ptrdiff_t)(pixel_stride * pixels->width);
    ptrdiff_t row_stride = layer->row_stride ? layer->row_stride : row_bytes;
    if ((row_stride < row_bytes && row_stride > -row_bytes) || row_stride % (ptrdiff_t)size)
        return error_set(err, PARITY_EINVAL,
                         "row_stride is %td, and must be a multiple of %zu bytes and at least %td",
                         row_stride, size, row_bytes);
    ptrdiff_t top = bottom_up ? row_stride * (pixels->height - 1) : 0;
    *view = (struct view){
        {(const char *)layer->pixels + top, pixels->parts == 2 ? (const char *)layer->squares + top : NULL},
        pixel_stride,
        bottom_up ? -row_stride : row_stride,
        layer->in_planes != 0};
    return PARITY_OK;
}

static int take_size(struct pixels *pixels, const parity_layout *layout, struct error *err)
{
    if (!layout)
        return error_set(err, PARITY_EINVAL, "the layout is NULL");
    pixels->width = layout->width;
    pixels->height = layout->height;
    return check_picture_size(layout->width, layout->height, err);
}

int pixels_from_layout(struct pixels *pixels, struct view *view, const parity_layout *layout,
                       const void *values, const void *squares, struct error *err)
{
    if (take_size(pixels, layout, err))
        return err->code;
    uint32_t stored = layout->channels ? layout->channels : PLANE_CHANNELS;
    if (stored != PLANE_CHANNELS && stored != PLANE_CHANNELS + 1)
        return error_set(err, PARITY_EINVAL, "a pixel has 3 or 4 channels, not %u; push others as layers",
                         stored);
    parity_layer layer = {.channels = PLANE_CHANNELS,
                          .pixels = values,
                          .squares = squares,
                          .pixel_stride = stored * pixels->value_bytes,
                          .row_stride = (ptrdiff_t)layout->row_stride};
    pixels->layers = &plain_layers;
    pixels->views = view;
    return view_init(view, pixels, &layer, layout->bottom_up, err);
}

/* The array is of the caller's release, so its first size is also its stride. */
static int read_layer(parity_layer *ours, const parity_layer *layers, uint32_t index, struct error *err)
{
    const size_t least = SIZE_THROUGH(parity_layer, row_stride);
    *ours = (parity_layer)PARITY_LAYER_INIT;
    return sized_read(ours, sizeof *ours, (const char *)layers + index * layers->size, least, err);
}

int layers_from_caller(struct layers *ours, const parity_layer *layers, uint32_t count, struct error *err)
{
    if (!layers || count == 0)
        return error_set(err, PARITY_EINVAL, "there are no layers");
    ours->count = ours->name_count = 0;
    parity_layer layer;
    for (uint32_t i = 0; i < count; i++)
        if (read_layer(&layer, layers, i, err) ||
            layers_add(ours, layer.name, layer.channels, layer.channel_names, err))
            return err->code;
    return PARITY_OK;
}

int pixels_from_layers(struct pixels *pixels, struct layered *room, const parity_layout *layout,
                       const parity_layer *layers, uint32_t count, struct error *err)
{
    if (take_size(pixels, layout, err) || layers_from_caller(&room->layers, layers, count, err))
        return err->code;
    parity_layer layer;
    for (uint32_t i = 0; i < count; i++)
        if (read_layer(&layer, layers, i, err) ||
            view_init(&room->views[i], pixels, &layer, layout->bottom_up, err))
            return error_prefix(err, "layer '%s'", layer.name);
    pixels->layers = &room->layers;
    pixels->views = room->views;
    return PARITY_OK;
}
