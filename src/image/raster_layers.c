#include "image/raster_layers.h"

#include <stdio.h>

#include "base/layer_names.h"
#include "image/exr.h"
#include "image/tiff.h"

#define BITS_THAT_A_HALF_LACKS 0x1fff

static int refuse_rest(const struct name_list *rest, struct error *err)
{
    return error_set(err, PARITY_EINVAL,
                     "not every layer can be judged: it also has %s; name layers with --layer, or none",
                     name_list_text(rest, PHRASE_BYTES).text);
}

static int read_every_layer(const struct input_file *file, const struct layer_request *asked,
                            struct picture *all, struct error *err)
{
    struct layer_request request = {asked->names, asked->count, .all = true, .beyond_means = true};
    if ((file->format == FORMAT_EXR ? exr_read : tiff_read_floats)(file, &request, all, err))
        return err->code;
    return all->choice.left_out.count ? refuse_rest(&all->choice.left_out, err) : PARITY_OK;
}

static bool is_colour_or_grey(const struct layer *layer)
{
    return layer->channels == 1 || layer->channels == PLANE_CHANNELS;
}

/* "Combined.A" for "Combined", and "A" for the plain picture; -1 if it has none. */
static int alpha_of(const struct layers *all, uint32_t index)
{
    const struct layer *layer = &all->items[index];
    char name[sizeof layer->name + 2];
    bool is_plain =
        !strcmp(layer->name, PLAIN_LAYER) || !strcmp(layer->name, "Y") || !strcmp(layer->name, "XYZ");
    snprintf(name, sizeof name, "%s.A", layer->name);
    int alpha = layers_find(all, is_plain ? "A" : name);
    return alpha >= 0 && is_colour_or_grey(layer) && all->items[alpha].channels == 1 ? alpha : -1;
}

static void list_every_layer(struct raster_layers *layers)
{
    const struct layers *all = layers_or_plain(layers->all.layers);
    bool is_alpha[PARITY_CHANNELS_MAX] = {false};
    for (uint32_t i = 0; i < all->count; i++)
        if (alpha_of(all, i) >= 0)
            is_alpha[alpha_of(all, i)] = true;
    for (uint32_t i = 0; i < all->count; i++) {
        const struct layer *layer = &all->items[i];
        uint32_t width = is_colour_or_grey(layer) ? layer->channels : 1;
        for (uint32_t first = 0; first < layer->channels && !is_alpha[i]; first += width) {
            struct raster_layer *item = &layers->items[layers->count++];
            const char *channel = layers_channel_name(all, i, first);
            *item = (struct raster_layer){"", i, first, width, alpha_of(all, i)};
            if (width == layer->channels)
                copy_text(item->name, sizeof item->name, layer->name);
            else if (channel[0])
                snprintf(item->name, sizeof item->name, "%s.%s", layer->name, channel);
            else
                snprintf(item->name, sizeof item->name, "%s.%u", layer->name, first);
        }
    }
}

static int list_layers(struct raster_layers *layers, const struct input_file *file,
                       const struct layer_request *request, struct error *err)
{
    bool has_layers =
        file->format == FORMAT_EXR || (file->format == FORMAT_TIFF && !tiff_holds_integers(file));
    if (!has_layers && request->count > 1)
        return error_set(err, PARITY_EINVAL, "it is %s, which has one picture and no layers",
                         file->description);
    if (!(layers->items =
              calloc(request->all ? PARITY_CHANNELS_MAX : MAX(request->count, 1), sizeof *layers->items)))
        return error_no_memory(err);
    if (request->all && has_layers) {
        if (read_every_layer(file, request, &layers->all, err))
            return err->code;
        list_every_layer(layers);
        return PARITY_OK;
    }
    layers->count = MAX(request->count, 1);
    if (request->all)
        copy_text(layers->items->name, sizeof layers->items->name, PLAIN_LAYER);
    for (uint32_t i = 0; !request->all && i < request->count; i++)
        copy_text(layers->items[i].name, sizeof layers->items->name, request->names[i]);
    return PARITY_OK;
}

int raster_layers_open(struct raster_layers *layers, const char *path, const struct layer_request *request,
                       struct error *err)
{
    struct input_file file;
    *layers = (struct raster_layers){path, request->all};
    int code = input_file_open(&file, path, err);
    if (!code) {
        code = list_layers(layers, &file, request, err);
        input_file_close(&file);
    }
    return code ? error_prefix(err, "%s", path) : PARITY_OK;
}

/* Returns whether a half float could hold each value. */
static bool copy_channel(const struct picture *all, uint32_t layer, uint32_t channel, struct raster *raster,
                         unsigned into)
{
    const struct layers *layers = layers_or_plain(all->layers);
    uint32_t plane = channel - channel % PLANE_CHANNELS, stride = plane_width(&layers->items[layer], plane);
    size_t pixels = (size_t)all->width * all->height;
    const float *from = all->values + pixels * (channels_before(layers, layer) + plane) + channel - plane;
    uint32_t all_bits = 0;
    for (size_t pixel = 0; pixel < pixels; pixel++) {
        uint32_t bits;
        memcpy(&bits, &from[pixel * stride], sizeof bits);
        all_bits |= bits;
        ((float *)raster->samples)[pixel * raster->channels + into] = from[pixel * stride];
    }
    return !(all_bits & BITS_THAT_A_HALF_LACKS);
}

static int extract(const struct picture *all, const struct raster_layer *item, struct raster *raster,
                   struct error *err)
{
    *raster = (struct raster){all->width,   all->height, PLANE_CHANNELS + (item->alpha >= 0),
                              SAMPLE_FLOAT, NULL,        picture_metadata(all)};
    if (!(raster->samples = malloc(raster_bytes(raster))))
        return error_no_memory(err);
    /* The file says only that some channel is half. */
    raster->metadata.half &= layer_is_mean(item->name);
    for (unsigned c = 0; c < PLANE_CHANNELS; c++)
        raster->metadata.half &= copy_channel(all, item->layer, item->first + c % item->width, raster, c);
    if (item->alpha >= 0)
        copy_channel(all, (uint32_t)item->alpha, 0, raster, PLANE_CHANNELS);
    copy_text(raster->metadata.choice.layer, sizeof raster->metadata.choice.layer, item->name);
    return PARITY_OK;
}

int raster_layers_read(const struct raster_layers *layers, size_t index, struct raster *raster,
                       struct error *err)
{
    const struct raster_layer *item = &layers->items[index];
    if (layers->all.values)
        return extract(&layers->all, item, raster, err);
    int code = raster_read(layers->path, item->name[0] ? item->name : NULL, raster, err);
    if (!code && layers->wants_all && raster->metadata.choice.left_out.count &&
        refuse_rest(&raster->metadata.choice.left_out, err))
        return error_prefix(err, "%s", layers->path);
    /* What this one leaves out, the next may judge. */
    if (layers->count > 1)
        raster->metadata.choice.left_out = (struct name_list){0};
    return code;
}

size_t raster_layers_find(const struct raster_layers *layers, const char *name)
{
    size_t index = 0;
    while (index < layers->count && strcmp(layers->items[index].name, name) != 0)
        index++;
    for (size_t i = 0; index == layers->count && i < layers->count; i++)
        if (layer_names_are_same(layers->items[i].name, name))
            index = i;
    return index;
}

void raster_layers_finish(struct raster_layers *layers)
{
    picture_finish(&layers->all);
    free(layers->items);
}
