#include "client/lib/pixels.h"

#define RUN_PIXELS 1024u /* short rows are joined up to about this, which a visitor still finds in cache */
#define STRETCH_PIXELS 64u

size_t pixels_values(const struct pixels *pixels)
{
    return (size_t)pixels->width * pixels->height * layers_channels(pixels->layers);
}

struct pixels pixels_packed_in(const struct pixels *like, const void *memory)
{
    struct pixels packed = *like;
    packed.views = NULL;
    for (uint32_t part = 0; part < like->parts; part++)
        packed.packed[part] = (const char *)memory + part * pixels_values(like) * like->value_bytes;
    return packed;
}

/* `channel` is the layer's first, among all. */
static struct view layer_view(const struct pixels *pixels, uint32_t layer, size_t channel)
{
    if (pixels->views)
        return pixels->views[layer];
    struct view view = {.in_planes = true};
    for (uint32_t part = 0; part < pixels->parts; part++)
        view.top[part] =
            pixels->packed[part] + channel * pixels->width * pixels->height * pixels->value_bytes;
    return view;
}

int pixels_reorder(struct pixels *pixels, struct view *views, const char *wanted_name,
                   const struct layers *wanted, const char *name, struct error *err)
{
    uint8_t place[PARITY_CHANNELS_MAX];
    if (layers_match(wanted_name, wanted, name, pixels->layers, place, err))
        return err->code;
    for (uint32_t i = 0; i < wanted->count; i++)
        views[i] = layer_view(pixels, place[i], channels_before(pixels->layers, place[i]));
    pixels->layers = wanted;
    pixels->views = views;
    return PARITY_OK;
}

/* Whether each row of each of the layer's planes lies packed. */
static bool has_packed_rows(const struct pixels *pixels, uint32_t layer)
{
    uint32_t channels = pixels->layers->items[layer].channels;
    return !pixels->views || pixels->views[layer].in_planes ||
           (channels <= PLANE_CHANNELS &&
            pixels->views[layer].pixel_stride == channels * pixels->value_bytes);
}

static bool lies_packed(const struct pixels *pixels, uint32_t layer, const struct view *view)
{
    return view->in_planes || (has_packed_rows(pixels, layer) &&
                               view->row_stride == (ptrdiff_t)(view->pixel_stride * pixels->width));
}

const void *pixels_in_place(const struct pixels *pixels, uint32_t part)
{
    if (!pixels->views)
        return pixels->packed[part];
    return pixels->layers->count == 1 && lies_packed(pixels, 0, pixels->views) ? pixels->views->top[part]
                                                                               : NULL;
}

struct walk {
    const struct pixels *pixels;
    struct placement place;
    uint32_t part;
    run_visitor visit;
    void *context;
};

/* The packed index of pixel (x, y) in the plane that starts at `channel`, among those of all parts. */
static size_t packed_at(const struct walk *walk, size_t channel, size_t width, uint32_t x, uint32_t y)
{
    const struct placement *place = &walk->place;
    return channel * place->width * place->height +
           width * ((size_t)(place->y + y) * place->width + place->x + x);
}

static void visit_rows(const struct walk *walk, uint32_t index, const struct view *view, size_t channel)
{
    const struct pixels *pixels = walk->pixels;
    const struct layer *layer = &pixels->layers->items[index];
    bool joined = lies_packed(pixels, index, view) && pixels->width == walk->place.width;
    uint32_t rows = joined ? (uint32_t)divide_up(RUN_PIXELS, pixels->width) : 1;
    const char *plane = view->top[walk->part];
    for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS) {
        size_t width = plane_width(layer, first), row_values = width * pixels->width;
        ptrdiff_t stride = view->in_planes ? (ptrdiff_t)(row_values * pixels->value_bytes) : view->row_stride;
        for (uint32_t y = 0; y < pixels->height; y += rows)
            walk->visit(&(struct run){plane + y * stride, MIN(rows, pixels->height - y) * row_values,
                                      packed_at(walk, channel + first, width, 0, y), index},
                        walk->context);
        plane += row_values * pixels->height * pixels->value_bytes;
    }
}

static inline void gather_as(char *restrict into, const char *restrict from, size_t stride, size_t count,
                             size_t bytes)
{
    /* One move takes three floats and a fourth, which the next replaces. The last has no fourth. */
    size_t moved = bytes == 3 * sizeof(float) ? 4 * sizeof(float) : bytes;
#pragma GCC unroll 4
    for (size_t x = 0; x < count - 1; x++)
        memcpy(into + x * bytes, from + x * stride, moved);
    memcpy(into + (count - 1) * bytes, from + (count - 1) * stride, bytes);
}

/* With a constant size, a copy is a move or two. */
static void gather(void *into, const char *from, size_t stride, size_t count, size_t bytes)
{
    if (bytes == 3 * sizeof(float))
        gather_as(into, from, stride, count, 3 * sizeof(float));
    else if (bytes == sizeof(float))
        gather_as(into, from, stride, count, sizeof(float));
    else if (bytes == sizeof(double))
        gather_as(into, from, stride, count, sizeof(double));
    else if (bytes == 2 * sizeof(double))
        gather_as(into, from, stride, count, 2 * sizeof(double));
    else
        gather_as(into, from, stride, count, 3 * sizeof(double));
}

/* A stretch's first plane would wait for all of its memory, and leave the bus idle during the others. So each
 * plane asks for a share of a later stretch: the one that its place in a pixel stands for. */
static void prefetch_share(const char *plane, size_t stride, size_t bytes)
{
    size_t place = (uintptr_t)plane % stride;
    const char *share = plane - place + (stride + place) * STRETCH_PIXELS;
    for (size_t at = 0; at < (bytes + sizeof(float)) * STRETCH_PIXELS; at += LINE_BYTES)
        __builtin_prefetch(share + at);
}

/* The pixels from (x, y) on, of every layer whose planes lie among other values. */
static void visit_stretch(const struct walk *walk, size_t channel, uint32_t x, uint32_t y)
{
    const struct pixels *pixels = walk->pixels;
    size_t count = MIN(STRETCH_PIXELS, pixels->width - x), size = pixels->value_bytes;
    double gathered[STRETCH_PIXELS * PLANE_CHANNELS];
    for (uint32_t i = 0; i < pixels->layers->count; channel += pixels->layers->items[i++].channels) {
        if (has_packed_rows(pixels, i))
            continue;
        const struct layer *layer = &pixels->layers->items[i];
        const struct view *view = &pixels->views[i];
        const char *start = view->top[walk->part] + y * view->row_stride + x * view->pixel_stride;
        for (uint32_t first = 0; first < layer->channels; first += PLANE_CHANNELS) {
            size_t width = plane_width(layer, first);
            prefetch_share(start + first * size, view->pixel_stride, width * size);
            gather(gathered, start + first * size, view->pixel_stride, count, width * size);
            walk->visit(
                &(struct run){gathered, width * count, packed_at(walk, channel + first, width, x, y), i},
                walk->context);
        }
    }
}

/* Layers often share one interleaved buffer. A short stretch at a time reads it from memory only once. */
void pixels_visit(const struct pixels *pixels, const struct placement *place, run_visitor visit,
                  void *context)
{
    struct walk walk = {pixels, place ? *place : (struct placement){pixels->width, pixels->height}, 0, visit,
                        context};
    for (size_t channels = layers_channels(pixels->layers); walk.part < pixels->parts; walk.part++) {
        bool interleaved = false;
        for (uint32_t i = 0, channel = 0; i < pixels->layers->count;
             channel += pixels->layers->items[i++].channels) {
            struct view view = layer_view(pixels, i, channel);
            if (has_packed_rows(pixels, i))
                visit_rows(&walk, i, &view, walk.part * channels + channel);
            else
                interleaved = true;
        }
        for (uint32_t y = 0; interleaved && y < pixels->height; y++)
            for (uint32_t x = 0; x < pixels->width; x += STRETCH_PIXELS)
                visit_stretch(&walk, walk.part * channels, x, y);
    }
}
