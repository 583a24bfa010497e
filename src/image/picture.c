#include "image/picture.h"

#include <stdlib.h>

#include "base/util.h"

void picture_drop_spreads(struct picture *picture)
{
    for (uint32_t i = 0; picture->exported.spreads && i < layers_or_plain(picture->layers)->count; i++)
        free(picture->exported.spreads[i].values);
    free(picture->exported.spreads);
    picture->exported.spreads = NULL;
}

void picture_finish(struct picture *picture)
{
    picture_drop_spreads(picture);
    free(picture->exported.variance);
    free(picture->values);
    free(picture->layers);
    *picture = picture_metadata(picture);
}

struct picture picture_metadata(const struct picture *picture)
{
    struct picture copy = *picture;
    copy.values = copy.exported.variance = NULL;
    copy.exported.spreads = NULL;
    copy.layers = NULL;
    return copy;
}

size_t picture_values(const struct picture *picture)
{
    return (size_t)picture->width * picture->height *
           (layers_channels(layers_or_plain(picture->layers)) + picture->choice.has_alpha);
}

struct value_place picture_place(const struct picture *picture, uint32_t layer, uint32_t channel)
{
    if (picture->choice.has_alpha)
        return (struct value_place){channel, PLANE_CHANNELS + 1};
    const struct layers *all = layers_or_plain(picture->layers);
    uint32_t within = channel % PLANE_CHANNELS, plane = channel - within;
    return (struct value_place){
        (size_t)picture->width * picture->height * (channels_before(all, layer) + plane) + within,
        plane_width(&all->items[layer], plane)};
}

int picture_make_grey(struct picture *picture, struct error *err)
{
    size_t pixels = (size_t)picture->width * picture->height;
    if (picture_values(picture) != pixels)
        return PARITY_OK;
    float *values = reallocarray(picture->values, pixels, PLANE_CHANNELS * sizeof *values);
    if (!values)
        return error_no_memory(err);
    for (size_t i = PLANE_CHANNELS * pixels; i-- > 0;)
        values[i] = values[i / PLANE_CHANNELS];
    picture->values = values;
    picture->layers->items->channels = PLANE_CHANNELS;
    picture->layers->name_count = 0;
    return PARITY_OK;
}

static int64_t clamp(int64_t place, uint32_t side)
{
    return MAX(0, MIN(place, side));
}

struct window visible_data(const struct picture *picture)
{
    const struct window *data = &picture->data;
    int64_t x = clamp(data->x, picture->width), y = clamp(data->y, picture->height);
    return (struct window){x, y, (uint32_t)(clamp(data->x + data->width, picture->width) - x),
                           (uint32_t)(clamp(data->y + data->height, picture->height) - y)};
}

static bool windows_differ(struct window a, struct window b)
{
    return a.x != b.x || a.y != b.y || a.width != b.width || a.height != b.height;
}

bool data_windows_differ(const struct picture *a, const struct picture *b)
{
    return windows_differ(visible_data(a), visible_data(b));
}

bool has_overscan(const struct picture *picture)
{
    return windows_differ(picture->data, visible_data(picture));
}

bool is_wholly_judged(const struct picture *picture)
{
    return !picture->choice.left_out.count && !picture->choice.has_smaller_levels &&
           !picture->whole_numbers && !has_overscan(picture);
}
