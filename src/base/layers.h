/* The layers of a picture: its passes, its alpha, its spectral bands. A plain picture is one layer, RGB.
 *
 * A layer is cut into planes of up to three channels. Packed pixels hold the planes one after another, layer
 * by layer, each as rows from the top with its channels side by side. */
#ifndef PARITY_BASE_LAYERS_H
#define PARITY_BASE_LAYERS_H

#include <stdbool.h>

#include "base/error.h"
#include "base/util.h"

#define PLANE_CHANNELS 3u
#define PLAIN_LAYER "RGB"

struct layer {
    char name[PARITY_LAYER_NAME_MAX + 1];
    uint32_t channels;
};

/* Large: pass it by pointer. An empty one needs only its two counts zeroed. */
struct layers {
    uint32_t count;
    uint32_t name_count; /* of channel_names: 0, or one for each channel in turn, which may be "" */
    struct layer items[PARITY_CHANNELS_MAX];
    char channel_names[PARITY_CHANNELS_MAX][PARITY_CHANNEL_NAME_MAX + 1];
};

extern const struct layers plain_layers;

static inline const struct layers *layers_or_plain(const struct layers *layers)
{
    return layers ? layers : &plain_layers;
}

/* channel_names may be NULL, and so may each. A refused layer changes nothing. */
int layers_add(struct layers *layers, const char *name, uint32_t channels, const char *const *channel_names,
               struct error *err);
/* The same checks, for layers that came from the wire or a file. */
int layers_check(const struct layers *layers, struct error *err);

/* One layer of three channels: under any name, or as RGB. */
bool layers_are_one_plane(const struct layers *layers);
bool layers_are_plain(const struct layers *layers);
/* In the layers before `index`; with their count, in all. */
uint32_t channels_before(const struct layers *layers, uint32_t index);
uint32_t layers_channels(const struct layers *layers);
uint32_t layers_planes(const struct layers *layers);
/* "" if it has none. */
const char *layers_channel_name(const struct layers *layers, uint32_t index, uint32_t channel);

/* Of the plane that starts at a layer's channel `first`. */
static inline uint32_t plane_width(const struct layer *layer, uint32_t first)
{
    return MIN(PLANE_CHANNELS, layer->channels - first);
}

/* Whether it is a name that renderers give their picture, such as Combined or beauty. */
bool layer_is_picture(const char *name);
/* The first with such a name; else the first that is a mean. */
uint32_t layers_main(const struct layers *layers);
/* False for variances, ids and the like, going by the name. Their average over batches means nothing. */
bool layer_is_mean(const char *name);

/* -1 if there is none, by layer_names.h. The second takes a name as users type it: in any case, with or
 * without a prefix. */
int layers_find(const struct layers *layers, const char *name);
int layers_look_up(const struct layers *layers, const char *typed);

/* Succeeds if both are the same set, in any order; a lone layer of three channels also fits a plain picture.
 * place[i] is then the index in b of a's layer i. The error names both sides. */
int layers_match(const char *a_name, const struct layers *a, const char *b_name, const struct layers *b,
                 uint8_t place[PARITY_CHANNELS_MAX], struct error *err);
/* The same for one layer of each, whatever they are called. */
int layer_match(const char *a_name, const struct layers *a, uint32_t a_index, const char *b_name,
                const struct layers *b, uint32_t b_index, struct error *err);

/* Names for a message: "Combined, Normal and 9 more". Start from all zero. */
struct name_run {
    char text[240];
    uint32_t count;
    size_t length;
    uint32_t shown;
};
void name_run_add(struct name_run *run, const char *name);
struct name_run layers_named(const struct layers *layers);

#endif
