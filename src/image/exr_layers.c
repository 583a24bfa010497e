#include "image/exr_layers.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/stated_limits.h"
#include "base/util.h"

#define LISTING_BYTES 600

static enum exr_role role_of(const char *suffix)
{
    static const char *const spellings[ROLE_OTHER][2] = {
        [ROLE_RED] = {"R", "red"},         [ROLE_GREEN] = {"G", "green"}, [ROLE_BLUE] = {"B", "blue"},
        [ROLE_ALPHA] = {"A", "alpha"},     [ROLE_LUMINANCE] = {"Y", "Y"}, [ROLE_RED_CHROMA] = {"RY", "RY"},
        [ROLE_BLUE_CHROMA] = {"BY", "BY"},
    };
    for (enum exr_role role = 0; role < ROLE_OTHER; role++)
        if (strcasecmp(suffix, spellings[role][0]) == 0 || strcasecmp(suffix, spellings[role][1]) == 0)
            return role;
    return ROLE_OTHER;
}

static const char *last_component(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Whether name is parent, or lies under it. */
static bool is_within(const char *name, const char *parent)
{
    size_t length = strlen(parent);
    return strncmp(name, parent, length) == 0 && (name[length] == '\0' || name[length] == '.');
}

static bool names_finished_picture(const char *name)
{
    static const char *const words[] = {"Combined", "beauty", "rgba", "rgb"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(last_component(name), words[i]) == 0)
            return true;
    return false;
}

/* An empty layer named for the first prefix_length bytes of the channel's name, and for its part. */
static struct exr_layer layer_of(const struct exr_channel *channel, size_t prefix_length)
{
    struct exr_layer layer = {.part = channel->part, .prefix_length = prefix_length};
    const char *part =
        prefix_length && is_within(channel->name, channel->part_name) ? "" : channel->part_name;
    snprintf(layer.name, sizeof layer.name, "%s%s%.*s", part, *part && prefix_length ? "." : "",
             (int)prefix_length, channel->name);
    return layer;
}

static void make_grey(struct exr_layer *layer, const char *channel)
{
    layer->channels[ROLE_RED] = layer->channels[ROLE_GREEN] = layer->channels[ROLE_BLUE] = channel;
    layer->kind = LAYER_RGB;
}

static bool is_grey(const struct exr_layer *layer)
{
    return layer->kind == LAYER_RGB && layer->channels[ROLE_RED] == layer->channels[ROLE_GREEN];
}

static void classify(struct exr_layer *layer)
{
    const char **has = layer->channels;
    /* Y beside X is a coordinate, not luminance; but beside depth alone it is luminance. */
    bool luminance_and_depth = layer->channels_besides_alpha == 2 && has[ROLE_LUMINANCE] && has[ROLE_OTHER] &&
                               strcmp(last_component(has[ROLE_OTHER]), "Z") == 0;
    if (has[ROLE_RED] && has[ROLE_GREEN] && has[ROLE_BLUE])
        layer->kind = LAYER_RGB;
    else if (has[ROLE_LUMINANCE] && has[ROLE_RED_CHROMA] && has[ROLE_BLUE_CHROMA])
        layer->kind = LAYER_LUMINANCE_CHROMA;
    else if (luminance_and_depth)
        make_grey(layer, has[ROLE_LUMINANCE]);
    else if (layer->channels_besides_alpha == 0) {
        make_grey(layer, has[ROLE_ALPHA]);
        has[ROLE_ALPHA] = NULL;
    } else if (layer->channels_besides_alpha == 1)
        for (enum exr_role role = 0; role < ROLE_COUNT && layer->kind == LAYER_UNUSABLE; role++)
            if (role != ROLE_ALPHA && has[role])
                make_grey(layer, has[role]);
}

static size_t group_channels(const struct exr_channel *channels, size_t count, struct exr_layer *layers)
{
    size_t used = 0;
    for (const struct exr_channel *channel = channels; channel < channels + count; channel++) {
        const char *suffix = last_component(channel->name);
        layers[used] = layer_of(channel, suffix == channel->name ? 0 : (size_t)(suffix - channel->name - 1));
        struct exr_layer *layer = layers;
        while (layer->part != channel->part || strcmp(layer->name, layers[used].name) != 0)
            layer++;
        used += layer == &layers[used];
        enum exr_role role = role_of(suffix);
        if (!layer->channels[role])
            layer->channels[role] = channel->name;
        layer->channels_besides_alpha += role != ROLE_ALPHA;
    }
    for (size_t i = 0; i < used; i++)
        classify(&layers[i]);
    return used;
}

/* How likely the layer is to be the picture; 0 if it cannot be. Only a sole best layer is taken. */
static int preference(const struct exr_layer *layer, const char *wanted)
{
    if (layer->kind == LAYER_UNUSABLE)
        return 0;
    if (wanted && strcmp(layer->name, wanted) == 0)
        return 7;
    const char *pass = last_component(layer->name);
    if (wanted && is_within(layer->name, wanted) && pass == layer->name + strlen(wanted) + 1 &&
        names_finished_picture(pass))
        return 6;
    /* A plain file answers to "ViewLayer.Combined", so that it can be compared with a layered one. */
    if (wanted && !is_within(layer->name, wanted) && strcmp(pass, wanted) != 0 &&
        !(layer->name[0] == '\0' && names_finished_picture(wanted)))
        return 0;
    if (is_grey(layer) && !layer->channels[ROLE_LUMINANCE])
        return 1;
    return 2 + 2 * (layer->prefix_length == 0) + names_finished_picture(layer->name);
}

static void append_name(char listing[LISTING_BYTES], const char *name)
{
    size_t length = strlen(listing);
    if (snprintf(listing + length, LISTING_BYTES - length, "%s'%s'", length ? ", " : "", name) >=
        (int)(LISTING_BYTES - length))
        memcpy(listing + LISTING_BYTES - sizeof "...", "...", sizeof "...");
}

static bool choose_single_channel(const struct exr_channel *channels, size_t count, const char *wanted,
                                  struct exr_layer *chosen)
{
    for (size_t i = 0; i < count; i++) {
        *chosen = layer_of(&channels[i], strlen(channels[i].name));
        make_grey(chosen, channels[i].name);
        if (strcmp(chosen->name, wanted) == 0)
            return true;
    }
    return false;
}

int exr_choose_layer(const struct exr_channel *channels, size_t count, const char *wanted,
                     struct exr_layer *chosen, struct error *err)
{
    if (count == 0 || count > LIMIT_EXR_CHANNELS)
        return error_set(err, PARITY_ELIMIT, "it has %zu channels; 1 to %u can be read", count,
                         LIMIT_EXR_CHANNELS);
    struct exr_layer *layers = calloc(count, sizeof *layers);
    if (!layers)
        return error_no_memory(err);
    size_t layer_count = group_channels(channels, count, layers), candidates = 0;
    int best = 0;
    for (size_t i = 0; i < layer_count; i++)
        best = MAX(best, preference(&layers[i], wanted));

    /* The best layers; or if there are none, all that could be named. */
    char listing[LISTING_BYTES] = "";
    for (size_t i = 0; i < layer_count; i++) {
        if (layers[i].kind != LAYER_UNUSABLE && preference(&layers[i], wanted) == best) {
            append_name(listing, layers[i].name);
            *chosen = layers[i];
            candidates++;
        }
    }
    free(layers);

    if (best && candidates == 1)
        return PARITY_OK;
    if (best)
        return error_set(err, PARITY_EINVAL,
                         "several layers could be the picture; choose one with --layer: %s", listing);
    if (wanted && choose_single_channel(channels, count, wanted, chosen))
        return PARITY_OK;
    if (strcmp(listing, "''") == 0)
        return error_set(err, PARITY_EINVAL,
                         "it has no layer '%s'; it has only plain channels, so leave out --layer", wanted);
    if (candidates)
        return error_set(err, PARITY_EINVAL, "it has no layer '%s'; --layer can be %s", wanted, listing);
    for (size_t i = 0; i < count; i++)
        append_name(listing, layer_of(&channels[i], strlen(channels[i].name)).name);
    return error_set(err, PARITY_EFORMAT,
                     "it has no R, G and B channels; --layer can name one channel to read as grey: %s",
                     listing);
}
