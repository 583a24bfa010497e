#include "image/exr_layers.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/layer_names.h"
#include "base/stated_limits.h"

#define ALPHA "A"

static const char *suffix_of(const struct exr_channel *channel)
{
    return last_component(channel->name);
}

static bool is_alpha(const struct exr_channel *channel)
{
    return role_of(suffix_of(channel)) == ROLE_ALPHA;
}

/* Red, green and blue come first, and the W of a vector last. */
static int rank_of(const struct exr_channel *channel)
{
    enum exr_role role = role_of(suffix_of(channel));
    return role < ROLE_ALPHA ? (int)role : ROLE_ALPHA + (strcasecmp(suffix_of(channel), "W") == 0);
}

static int compare_channels(const void *left, const void *right)
{
    const struct exr_channel *a = *(const struct exr_channel *const *)left,
                             *b = *(const struct exr_channel *const *)right;
    int order =
        rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : compare_naturally(suffix_of(a), suffix_of(b));
    return order ? order : strcmp(a->name, b->name);
}

static struct exr_layer layer_of(const struct exr_group *group, const struct exr_channel *const *channels,
                                 uint32_t width, const char *suffix)
{
    struct exr_layer layer = {group, channels, width};
    snprintf(layer.name, sizeof layer.name, "%.255s%s%.255s", group->name,
             group->name[0] && suffix[0] ? "." : "", suffix);
    return layer;
}

static struct exr_layer channel_as_layer(const struct exr_group *group,
                                         const struct exr_channel *const *channel)
{
    return layer_of(group, channel, 1, is_alpha(*channel) ? ALPHA : suffix_of(*channel));
}

/* Puts the channels of the group's picture at `into`, and adds its layer. Returns how many. */
static uint32_t add_picture(struct exr_contents *contents, const struct exr_group *group,
                            const struct exr_channel **into)
{
    if (group->kind == GROUP_UNUSABLE || group->channels_besides_alpha == 0)
        return 0;
    uint32_t width = is_grey(group) ? 1 : PLANE_CHANNELS;
    for (uint32_t c = 0; c < width; c++)
        into[c] = group->channels[c + (group->kind == GROUP_LUMINANCE_CHROMA ? ROLE_LUMINANCE : ROLE_RED)];
    const char *nameless = width == 1 ? suffix_of(*into) : group->kind == GROUP_XYZ ? "XYZ" : PLAIN_LAYER;
    contents->layers[contents->count] = layer_of(group, into, width, group->name[0] ? "" : nameless);
    contents->layers[contents->count++].is_picture = true;
    return width;
}

/* Beside a picture, or with no name to share, each other channel stands alone. Returns the end of them all.
 */
static const struct exr_channel **add_group(struct exr_contents *contents, const struct exr_group *group,
                                            const struct exr_channel **picture)
{
    const struct exr_channel **rest = picture + add_picture(contents, group, picture), **end = rest;
    for (int alpha = 0; alpha < 2; alpha++) {
        const struct exr_channel **first = end;
        for (size_t i = 0; i < contents->channel_count; i++) {
            bool takes = contents->owners[i] == group && is_alpha(&contents->channels[i]) == alpha;
            for (const struct exr_channel **taken = picture; takes && taken < rest; taken++)
                takes = *taken != &contents->channels[i];
            if (takes)
                *end++ = &contents->channels[i];
        }
        qsort((void *)first, (size_t)(end - first), sizeof(const struct exr_channel *), compare_channels);
        if (!alpha && rest == picture && group->name[0] && first < end)
            contents->layers[contents->count++] = layer_of(group, first, (uint32_t)(end - first), "");
        else
            for (; first < end; first++)
                contents->layers[contents->count++] = channel_as_layer(group, first);
    }
    return end;
}

/* What all named groups start with. Two pictures mean two view layers, such as "A" and "A.001". Beside plain
 * channels, it is one only if it has a picture.
 */
static struct phrase find_view_layer(const struct exr_group *groups, size_t count)
{
    const char *first = NULL;
    size_t length = 0;
    size_t finished = 0;
    bool has_plain = false;
    for (const struct exr_group *group = groups; group < groups + count; group++) {
        has_plain |= !group->name[0];
        if (!group->name[0])
            continue;
        finished += names_finished_picture(group->name);
        if (!first)
            length = strlen(first = group->name);
        while (length && (first[length - 1] != '.' || strncmp(first, group->name, length) != 0))
            length--;
    }
    struct phrase name = {""};
    if (first && (finished == 1 || (finished == 0 && !has_plain)))
        copy_text(name.text, length + 1, first);
    return name;
}

int exr_contents_init(struct exr_contents *contents, const struct exr_channel *channels, size_t count,
                      struct error *err)
{
    *contents = (struct exr_contents){channels, count, .is_export = true};
    if (count == 0 || count > LIMIT_EXR_CHANNELS)
        return error_set(err, PARITY_ELIMIT, "it has %zu channels; 1 to %u can be read", count,
                         LIMIT_EXR_CHANNELS);
    contents->owners = (const struct exr_group **)calloc(count, sizeof(struct exr_group *));
    contents->in_order = (const struct exr_channel **)calloc(count, sizeof(struct exr_channel *));
    contents->groups = calloc(count, sizeof *contents->groups);
    contents->layers = calloc(count, sizeof *contents->layers);
    if (!contents->owners || !contents->in_order || !contents->groups || !contents->layers)
        return error_no_memory(err);
    size_t group_count = exr_group_channels(channels, count, contents->groups, contents->owners);
    const struct exr_channel **next = contents->in_order;
    for (size_t i = 0; i < group_count; i++)
        next = add_group(contents, &contents->groups[i], next);
    for (size_t i = 0; i < count; i++)
        contents->is_export &= channels[i].variance || channels[i].is_variance;
    if (!contents->is_export)
        contents->view_layer = find_view_layer(contents->groups, group_count);
    return group_count
               ? PARITY_OK
               : error_set(err, PARITY_EFORMAT,
                           "it is a deep EXR, with a list of samples in each pixel; flatten it first");
}

void exr_contents_finish(struct exr_contents *contents)
{
    free(contents->layers);
    free(contents->groups);
    free((void *)contents->owners);
    free((void *)contents->in_order);
}

const char *exr_plain_name(const struct exr_contents *contents, const struct exr_layer *layer)
{
    size_t length = strlen(contents->view_layer.text);
    return layer->name + (strncmp(layer->name, contents->view_layer.text, length) == 0 ? length : 0);
}

/* The layer that starts with the channel, if it is as wide; else the channel alone. */
static struct exr_layer layer_with(const struct exr_contents *contents, const struct exr_channel *channel,
                                   uint32_t width)
{
    for (const struct exr_layer *layer = contents->layers;; layer++)
        for (uint32_t c = 0; c < layer->width; c++)
            if (layer->channels[c] == channel)
                return layer->width == width ? *layer : channel_as_layer(layer->group, &layer->channels[c]);
}

static int find_picture(const struct exr_contents *contents, const char *wanted, struct exr_layer *found,
                        struct error *err)
{
    struct exr_group group;
    int code = exr_choose_picture(contents->channels, contents->channel_count, wanted, &group, err);
    if (code)
        return code;
    *found =
        layer_with(contents, group.channels[group.kind == GROUP_LUMINANCE_CHROMA ? ROLE_LUMINANCE : ROLE_RED],
                   is_grey(&group) ? 1 : PLANE_CHANNELS);
    return PARITY_OK;
}

enum closeness {
    UNRELATED,
    SAME_END,
    SAME_NAME
};

static enum closeness closeness_of(const struct exr_contents *contents, const struct exr_layer *layer,
                                   const char *wanted)
{
    if (strcmp(layer->name, wanted) == 0 || strcmp(exr_plain_name(contents, layer), wanted) == 0)
        return SAME_NAME;
    /* An export has dropped the view layer. The X of "Normal.X" is no layer called X. */
    bool shortened = layer->name[1] && layer_name_ends_with(wanted, layer->name);
    return !layer->channels[0]->is_variance && (shortened || layer_name_ends_with(layer->name, wanted))
               ? SAME_END
               : UNRELATED;
}

static struct name_list find_by_name(const struct exr_contents *contents, const char *wanted,
                                     enum closeness least, struct exr_layer *found)
{
    struct name_list names = {0};
    for (size_t i = 0; i < contents->count; i++) {
        if (closeness_of(contents, &contents->layers[i], wanted) >= least) {
            name_list_add(&names, contents->layers[i].name);
            *found = contents->layers[i];
        }
    }
    return names;
}

/* A name that could always choose a picture goes on choosing it. */
static int find_whole_layer(const struct exr_contents *contents, const char *wanted, struct exr_layer *found,
                            struct error *err)
{
    struct exr_layer exact;
    struct name_list names = find_by_name(contents, wanted, SAME_NAME, &exact);
    if (names.count == 1 && exact.group->kind == GROUP_UNUSABLE && strcmp(exact.name, wanted) == 0) {
        *found = exact;
        return PARITY_OK;
    }
    int code = find_picture(contents, wanted, found, err);
    if (!code || code == PARITY_ENOMEM || (code == PARITY_EINVAL && names.count != 1))
        return code;
    names = find_by_name(contents, wanted, names.count ? SAME_NAME : SAME_END, found);
    if (names.count > 1)
        return error_set(err, PARITY_EINVAL, "several layers could be '%s'; choose one with --layer: %s",
                         wanted, name_list_text(&names, PHRASE_BYTES).text);
    return names.count ? PARITY_OK : code;
}

/* Such as "Normal.X". A bare alpha is the picture's. */
static bool find_channel(const struct exr_contents *contents, const char *wanted, struct exr_layer *found)
{
    const char *suffix = last_component(wanted);
    bool alpha = role_of(suffix) == ROLE_ALPHA;
    struct exr_layer owner;
    struct error unused;
    char parent[sizeof owner.name];
    copy_text(parent, MIN(sizeof parent, MAX((size_t)(suffix - wanted), 1)), wanted);
    if (suffix > wanted ? find_whole_layer(contents, parent, &owner, &unused)
                        : !alpha || find_picture(contents, NULL, &owner, &unused))
        return false;
    for (const struct exr_layer *layer = contents->layers; layer < contents->layers + contents->count;
         layer++) {
        for (uint32_t c = 0; layer->group == owner.group && c < layer->width; c++) {
            if (alpha ? is_alpha(layer->channels[c]) : strcmp(suffix_of(layer->channels[c]), suffix) == 0) {
                *found = layer_with(contents, layer->channels[c], 1);
                return true;
            }
        }
    }
    return false;
}

static int refuse_unknown(const struct exr_contents *contents, const char *wanted, struct error *err)
{
    struct name_list names = {0};
    bool plain = true;
    for (const struct exr_layer *layer = contents->layers; layer < contents->layers + contents->count;
         layer++) {
        name_list_add(&names, exr_plain_name(contents, layer));
        plain &= !layer->group->name[0];
    }
    return error_set(err, PARITY_EFORMAT, "it has no layer '%s'; %s--layer can be %s", wanted,
                     plain ? "it has only plain channels, so it needs no --layer; " : "",
                     name_list_text(&names, PHRASE_BYTES).text);
}

int exr_find_layer(const struct exr_contents *contents, const char *wanted, struct exr_layer *found,
                   struct error *err)
{
    if (!wanted)
        return find_picture(contents, NULL, found, err);
    int code = find_whole_layer(contents, wanted, found, err);
    if (!code || code == PARITY_ENOMEM)
        return code;
    if (find_channel(contents, wanted, found))
        return PARITY_OK;
    return code == PARITY_EFORMAT ? refuse_unknown(contents, wanted, err) : code;
}

static int check_reads_back(const struct layer *layer, char (*names)[EXR_NAME_BYTES], struct error *err)
{
    struct exr_channel channels[PARITY_CHANNELS_MAX];
    struct exr_contents contents;
    for (uint32_t c = 0; c < layer->channels; c++)
        channels[c] = (struct exr_channel){.part_name = "", .name = names[c]};
    int code = exr_contents_init(&contents, channels, layer->channels, err);
    for (uint32_t c = 0; !code && c < layer->channels; c++)
        if (contents.count != 1 || strcmp(contents.layers->name, layer->name) != 0 ||
            is_rebuilt(contents.layers) || contents.layers->channels[c] != &channels[c] ||
            !suffix_of(&channels[c])[0] || (c && strcmp(names[c - 1], names[c]) == 0))
            code = PARITY_EMISMATCH;
    exr_contents_finish(&contents);
    return code;
}

int exr_name_channels(const struct layers *layers, uint32_t index, char (*names)[EXR_NAME_BYTES],
                      struct error *err)
{
    const struct layer *layer = &layers->items[index];
    bool colour = layer->channels == PLANE_CHANNELS, plain = colour && strcmp(layer->name, PLAIN_LAYER) == 0;
    if (layer->channels == 1 && strcmp(last_component(layer->name), ALPHA) == 0 && layer->name[0] != '.') {
        copy_text(*names, sizeof *names, layer->name);
        return PARITY_OK;
    }
    for (uint32_t c = 0; c < layer->channels; c++)
        snprintf(names[c], sizeof *names, "%s.%s", layer->name, layers_channel_name(layers, index, c));
    int code = plain ? PARITY_EMISMATCH : check_reads_back(layer, names, err);
    for (uint32_t c = 0; code == PARITY_EMISMATCH && c < layer->channels; c++) {
        if (colour || layer->channels == 1)
            snprintf(names[c], sizeof *names, "%s%s%c", plain ? "" : layer->name, plain ? "" : ".",
                     colour ? "RGB"[c] : 'Y');
        else
            snprintf(names[c], sizeof *names, "%s.%u", layer->name, c);
    }
    return code == PARITY_EMISMATCH ? PARITY_OK : code;
}
