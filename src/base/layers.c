#include "base/layers.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/layer_names.h"

#define ROOM_FOR_MORE sizeof " and 256 more"

static_assert(PARITY_CHANNELS_MAX <= UINT8_MAX + 1, "a layer's index is kept in a byte");

const struct layers plain_layers = {.count = 1, .items = {{PLAIN_LAYER, PLANE_CHANNELS}}};

static int check_name(const char *what, const char *name, size_t most, struct error *err)
{
    size_t length = strnlen(name, most + 1);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)name[i] < ' ' || name[i] == '\x7f')
            return error_set(err, PARITY_EINVAL, "a %s's name holds a control character, after '%.*s'", what,
                             (int)i, name);
    return length <= most
               ? PARITY_OK
               : error_set(err, PARITY_ELIMIT, "a %s's name has at most %zu bytes, unlike '%.*s...'", what,
                           most, (int)most, name);
}

/* Against the first `before` layers, which have `taken` channels. */
static int check_layer(const struct layers *layers, uint32_t before, uint32_t taken, const char *name,
                       uint32_t channels, struct error *err)
{
    if (!name || !name[0])
        return error_set(err, PARITY_EINVAL, "a layer needs a name");
    if (check_name("layer", name, PARITY_LAYER_NAME_MAX, err))
        return err->code;
    if (channels == 0)
        return error_set(err, PARITY_EINVAL, "layer '%s' has no channels", name);
    if (channels > PARITY_CHANNELS_MAX - taken)
        return error_set(err, PARITY_ELIMIT,
                         "too many channels: layer '%s' brings them to %zu, and a job holds at most %d", name,
                         (size_t)taken + channels, PARITY_CHANNELS_MAX);
    for (uint32_t i = 0; i < before; i++)
        if (strcmp(layers->items[i].name, name) == 0)
            return error_set(err, PARITY_EINVAL, "layer '%s' is given twice", name);
    return PARITY_OK;
}

int layers_add(struct layers *layers, const char *name, uint32_t channels, const char *const *channel_names,
               struct error *err)
{
    uint32_t taken = layers_channels(layers);
    if (check_layer(layers, layers->count, taken, name, channels, err))
        return err->code;
    for (uint32_t c = 0; channel_names && c < channels; c++)
        if (channel_names[c] && check_name("channel", channel_names[c], PARITY_CHANNEL_NAME_MAX, err))
            return err->code;

    struct layer *layer = &layers->items[layers->count++];
    *layer = (struct layer){.channels = channels};
    copy_text(layer->name, sizeof layer->name, name);
    if (!channel_names && layers->name_count == 0)
        return PARITY_OK;
    memset(layers->channel_names + layers->name_count, 0,
           (taken + channels - layers->name_count) * sizeof *layers->channel_names);
    layers->name_count = taken + channels;
    for (uint32_t c = 0; channel_names && c < channels; c++)
        if (channel_names[c])
            copy_text(layers->channel_names[taken + c], sizeof *layers->channel_names, channel_names[c]);
    return PARITY_OK;
}

int layers_check(const struct layers *layers, struct error *err)
{
    uint32_t taken = 0;
    if (layers->count == 0 || layers->count > PARITY_CHANNELS_MAX)
        return error_set(err, layers->count ? PARITY_ELIMIT : PARITY_EINVAL,
                         "a job has 1 to %d layers, not %u", PARITY_CHANNELS_MAX, layers->count);
    for (uint32_t i = 0; i < layers->count; taken += layers->items[i++].channels)
        if (check_layer(layers, i, taken, layers->items[i].name, layers->items[i].channels, err))
            return err->code;
    if (layers->name_count && layers->name_count != taken)
        return error_set(err, PARITY_EINVAL, "%u channels have %u names", taken, layers->name_count);
    for (uint32_t c = 0; c < layers->name_count; c++)
        if (check_name("channel", layers->channel_names[c], PARITY_CHANNEL_NAME_MAX, err))
            return err->code;
    return PARITY_OK;
}

bool layers_are_one_plane(const struct layers *layers)
{
    return layers->count == 1 && layers->items->channels == PLANE_CHANNELS;
}

bool layers_are_plain(const struct layers *layers)
{
    return layers_are_one_plane(layers) && strcmp(layers->items->name, PLAIN_LAYER) == 0;
}

uint32_t channels_before(const struct layers *layers, uint32_t index)
{
    uint32_t channels = 0;
    for (uint32_t i = 0; i < index; i++)
        channels += layers->items[i].channels;
    return channels;
}

uint32_t layers_channels(const struct layers *layers)
{
    return channels_before(layers, layers->count);
}

uint32_t layers_planes(const struct layers *layers)
{
    size_t planes = 0;
    for (uint32_t i = 0; i < layers->count; i++)
        planes += divide_up(layers->items[i].channels, PLANE_CHANNELS);
    return (uint32_t)planes;
}

const char *layers_channel_name(const struct layers *layers, uint32_t index, uint32_t channel)
{
    return layers->name_count ? layers->channel_names[channels_before(layers, index) + channel] : "";
}

static bool is_one_of(const char *word, size_t length, const char *const *words)
{
    for (; *words; words++)
        if (strlen(*words) == length && strncasecmp(*words, word, length) == 0)
            return true;
    return false;
}

bool layer_is_picture(const char *name)
{
    static const char *const usual[] = {PLAIN_LAYER, "rgba",   "xyz",   "combined", "beauty", "main",
                                        "color",     "colour", "image", "radiance", NULL};
    const char *dot = strrchr(name, '.'), *last = dot ? dot + 1 : name;
    return is_one_of(last, strlen(last), usual) && layer_is_mean(name);
}

uint32_t layers_main(const struct layers *layers)
{
    for (uint32_t i = 0; i < layers->count; i++)
        if (layer_is_picture(layers->items[i].name))
            return i;
    for (uint32_t i = 0; i < layers->count; i++)
        if (layer_is_mean(layers->items[i].name))
            return i;
    return 0;
}

/* Words end at anything but a letter, and where a small letter meets a capital. */
static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalpha((unsigned char)text[length]) &&
           !(length && islower((unsigned char)text[length - 1]) && isupper((unsigned char)text[length])))
        length++;
    return length;
}

bool layer_is_mean(const char *name)
{
    static const char *const parts[] = {"variance",     "crypto",      "stddev",      "sample count",
                                        "sample_count", "samplecount", "render time", NULL};
    static const char *const words[] = {"var",   "id",         "ids",    "index",      "objectid", "objid",
                                        "matid", "materialid", "primid", "instanceid", "shapeid",  NULL};
    for (const char *const *part = parts; *part; part++)
        if (strcasestr(name, *part))
            return false;
    if (strcasestr(name, "refract")) /* that index is a measurement */
        return true;
    for (size_t length; *name; name += MAX(length, 1))
        if ((length = word_length(name)) && is_one_of(name, length, words))
            return false;
    return true;
}

int layers_find(const struct layers *layers, const char *name)
{
    for (uint32_t i = 0; i < layers->count; i++)
        if (strcmp(layers->items[i].name, name) == 0)
            return (int)i;
    for (uint32_t i = 0; i < layers->count; i++)
        if (layer_names_are_same(layers->items[i].name, name))
            return (int)i;
    return -1;
}

int layers_look_up(const struct layers *layers, const char *typed)
{
    int found = layers_find(layers, typed), matches = 0;
    if (found >= 0)
        return found;
    for (uint32_t i = 0; i < layers->count; i++) {
        const char *name = layers->items[i].name;
        /* The A of DiffDir.A is no layer called A. */
        if (layer_name_ends_with(name, typed) || (name[1] && layer_name_ends_with(typed, name))) {
            found = (int)i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

/* A normal's X, Y and Z may be saved as R, G and B. Any other name is just itself. */
static int usual_place(const char *channel)
{
    static const char *const places[][5] = {
        {"R", "X", "U", "red"}, {"G", "Y", "V", "green"}, {"B", "Z", "blue"}, {"A", "W", "alpha"}};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        if (is_one_of(channel, strlen(channel), places[i]))
            return (int)i;
    return -1;
}

static bool may_be_same_channel(const char *one, const char *other)
{
    return !one[0] || !other[0] || strcasecmp(one, other) == 0 ||
           (usual_place(one) >= 0 && usual_place(one) == usual_place(other));
}

/* A plain picture's channels can hold any three, but for colours in another order. */
static const char *name_to_match(const struct layers *layers, uint32_t index, uint32_t channel,
                                 const char *other)
{
    static const char *const colours[PLANE_CHANNELS] = {"R", "G", "B"};
    if (!layers_are_plain(layers))
        return layers_channel_name(layers, index, channel);
    return other[0] && !other[1] && strchr("RGBrgb", other[0]) ? colours[channel] : "";
}

int layer_match(const char *a_name, const struct layers *a, uint32_t a_index, const char *b_name,
                const struct layers *b, uint32_t b_index, struct error *err)
{
    const struct layer *ours = &a->items[a_index], *theirs = &b->items[b_index];
    const char *name = layers_are_plain(a) ? theirs->name : ours->name;
    if (ours->channels != theirs->channels)
        return error_set(err, PARITY_EMISMATCH,
                         "the widths of layer '%s' differ: %s has %u channel%s, but %s has %u", name, a_name,
                         ours->channels, ours->channels == 1 ? "" : "s", b_name, theirs->channels);
    for (uint32_t c = 0; ours->channels > 1 && c < ours->channels; c++) {
        const char *one = name_to_match(a, a_index, c, layers_channel_name(b, b_index, c)),
                   *other = name_to_match(b, b_index, c, layers_channel_name(a, a_index, c));
        if (!may_be_same_channel(one, other))
            return error_set(err, PARITY_EMISMATCH,
                             "the channels of layer '%s' differ: %s has '%s' where %s has '%s'", name, a_name,
                             one, b_name, other);
    }
    return PARITY_OK;
}

static struct name_run lacking(const struct layers *wanted, const struct layers *layers)
{
    struct name_run run = {0};
    for (uint32_t i = 0; i < wanted->count; i++)
        if (layers_find(layers, wanted->items[i].name) < 0)
            name_run_add(&run, wanted->items[i].name);
    return run;
}

static int refuse_other_layers(const char *a_name, const struct layers *a, const char *b_name,
                               const struct layers *b, struct error *err)
{
    struct name_run only_a = lacking(a, b), only_b = lacking(b, a);
    if (only_a.count && only_b.count)
        return error_set(err, PARITY_EMISMATCH, "the layers differ: only %s has %s, and only %s has %s",
                         a_name, only_a.text, b_name, only_b.text);
    return error_set(err, PARITY_EMISMATCH, "the layers differ: %s has %s, which %s lacks",
                     only_a.count ? a_name : b_name, only_a.count ? only_a.text : only_b.text,
                     only_a.count ? b_name : a_name);
}

int layers_match(const char *a_name, const struct layers *a, const char *b_name, const struct layers *b,
                 uint8_t place[PARITY_CHANNELS_MAX], struct error *err)
{
    place[0] = 0;
    if (layers_are_one_plane(a) && layers_are_one_plane(b) && (layers_are_plain(a) || layers_are_plain(b)))
        return layer_match(a_name, a, 0, b_name, b, 0, err);
    for (uint32_t i = 0; i < a->count; i++) {
        bool in_order = i < b->count && strcmp(a->items[i].name, b->items[i].name) == 0;
        int found = in_order ? (int)i : layers_find(b, a->items[i].name);
        if (found < 0 || a->count != b->count || memchr(place, found, i))
            return refuse_other_layers(a_name, a, b_name, b, err);
        if (layer_match(a_name, a, i, b_name, b, (uint32_t)found, err))
            return err->code;
        place[i] = (uint8_t)found;
    }
    return PARITY_OK;
}

void name_run_add(struct name_run *run, const char *name)
{
    char *end = run->text + run->length;
    size_t room = sizeof run->text - run->length;
    if (run->count++ == run->shown && strlen(", ") + strlen(name) + ROOM_FOR_MORE <= room)
        run->length += (size_t)snprintf(end, room, "%s%s", run->shown++ ? ", " : "", name);
    else
        snprintf(end, room, " and %u more", run->count - run->shown);
}

struct name_run layers_named(const struct layers *layers)
{
    struct name_run run = {0};
    for (uint32_t i = 0; i < layers->count; i++)
        name_run_add(&run, layers->items[i].name);
    return run;
}
