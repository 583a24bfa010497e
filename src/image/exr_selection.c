#include "image/exr_selection.h"

#include <stdio.h>

static bool is_selected(const struct exr_selection *selection, const struct exr_layer *layer)
{
    for (uint32_t i = 0; i < selection->layers.count; i++)
        if (selection->sources[i].channels[0] == layer->channels[0] &&
            selection->sources[i].width == layer->width)
            return true;
    return false;
}

/* The end of a long name says more than its start. */
static void name_for_job(char name[PARITY_LAYER_NAME_MAX + 1], const char *plain)
{
    plain += strlen(plain) - MIN(strlen(plain), PARITY_LAYER_NAME_MAX);
    while (((unsigned char)*plain & 0xc0) == 0x80 && plain[1])
        plain++;
    copy_printable(name, PARITY_LAYER_NAME_MAX + 1, plain);
}

/* `name` is "" for the layer's own, which it then gets. */
static int add_layer(const struct exr_contents *contents, const struct exr_layer *layer, char *name,
                     struct exr_selection *selection, struct error *err)
{
    if (!name[0])
        name_for_job(name, exr_plain_name(contents, layer));
    char texts[PARITY_CHANNELS_MAX][PARITY_CHANNEL_NAME_MAX + 1];
    const char *names[PARITY_CHANNELS_MAX];
    bool numbered = true;
    for (uint32_t c = 0; c < MIN(layer->width, PARITY_CHANNELS_MAX); c++) {
        char number[16];
        snprintf(number, sizeof number, "%u", c);
        copy_printable(texts[c], sizeof *texts, last_component(layer->channels[c]->name));
        numbered &= strcmp(texts[c], number) == 0;
        names[c] = texts[c];
    }
    if (layers_add(&selection->layers, name, layer->width, numbered || is_rebuilt(layer) ? NULL : names, err))
        return err->code;
    selection->sources[selection->layers.count - 1] = *layer;
    return PARITY_OK;
}

static int select_plain(const struct exr_layer *layer, struct exr_selection *selection, struct error *err)
{
    if (layer->width != 1 && layer->width != PLANE_CHANNELS)
        return error_set(err, PARITY_EINVAL,
                         "its layer has %u channels, and a picture has 1 or 3; name one of them",
                         layer->width);
    selection->sources[0] = *layer;
    return layers_add(&selection->layers, PLAIN_LAYER, PLANE_CHANNELS, NULL, err);
}

/* The file's one picture, if it has nothing else but an alpha, and no name for it. */
static const struct exr_layer *lone_picture(const struct exr_contents *contents)
{
    const struct exr_layer *lone = NULL;
    for (const struct exr_layer *layer = contents->layers; layer < contents->layers + contents->count;
         layer++) {
        if (layer->channels[0]->is_variance || layer->channels[0] == layer->group->channels[ROLE_ALPHA])
            continue;
        if (lone || layer->group->name[0])
            return NULL;
        lone = layer;
    }
    return lone;
}

static int select_named(const struct exr_contents *contents, const struct layer_request *request,
                        uint32_t index, struct exr_selection *selection, struct channel_choice *choice,
                        struct error *err)
{
    const char *wanted = request->names[index];
    char own[PARITY_LAYER_NAME_MAX + 1] = "", *name = request->known_as ? request->known_as[index] : own;
    bool alone = request->count == 1 && !request->all;
    struct exr_layer layer;
    int code = exr_find_layer(contents, wanted, &layer, err);
    if (code == PARITY_EFORMAT && alone && request->may_stand_in && lone_picture(contents)) {
        choice->stands_in = true;
        return select_plain(lone_picture(contents), selection, err);
    }
    /* It is the command that is wrong, and not the file. */
    if (code)
        return err->code = code == PARITY_EFORMAT ? PARITY_EINVAL : code;
    if (request->as_raster ||
        (alone && layer.is_picture && !layer.group->name[0] && names_finished_picture(wanted)))
        return select_plain(&layer, selection, err);
    return is_selected(selection, &layer) ? PARITY_OK : add_layer(contents, &layer, name, selection, err);
}

static bool is_mean_of_samples(const struct exr_contents *contents, const struct exr_layer *layer)
{
    for (uint32_t c = 0; c < layer->width; c++)
        if (layer->channels[c]->whole_numbers || (layer->channels[c]->subsampled && !is_rebuilt(layer)))
            return false;
    return layer_is_mean(exr_plain_name(contents, layer));
}

static bool is_whole_export(const struct exr_contents *contents, const struct layer_request *request)
{
    return request->with_variance && contents->is_export && (request->all || !request->count);
}

static bool belongs_to_all(const struct exr_contents *contents, const struct exr_layer *layer,
                           const struct layer_request *request)
{
    if (is_whole_export(contents, request))
        return !layer->channels[0]->is_variance;
    return request->beyond_means || is_mean_of_samples(contents, layer);
}

/* A job's first layer is its main one, unless another has a usual name. */
static uint32_t claim_to_lead(const struct exr_layer *layer)
{
    bool plain_picture = layer->is_picture && !layer->group->prefix_length &&
                         (layer->width > 1 || layer->group->channels[ROLE_LUMINANCE]);
    return plain_picture && layer->group->part == 0 ? UINT32_MAX : layer->width;
}

static int select_all(const struct exr_contents *contents, const struct layer_request *request,
                      struct exr_selection *selection, struct error *err)
{
    const struct exr_layer *first = NULL, *end = contents->layers + contents->count;
    for (const struct exr_layer *layer = contents->layers; layer < end; layer++)
        if (belongs_to_all(contents, layer, request) &&
            (!first || claim_to_lead(layer) > claim_to_lead(first)))
            first = layer;
    for (size_t i = 0; first && i <= contents->count; i++) {
        const struct exr_layer *layer = i ? &contents->layers[i - 1] : first;
        char name[PARITY_LAYER_NAME_MAX + 1] = "";
        if (belongs_to_all(contents, layer, request) && !is_selected(selection, layer) &&
            add_layer(contents, layer, name, selection, err))
            return err->code == PARITY_ELIMIT ? error_prefix(err, "choose fewer layers with --layer")
                                              : err->code;
    }
    return selection->layers.count
               ? PARITY_OK
               : error_set(err, PARITY_EINVAL,
                           "none of its layers is a mean of samples; --layer reads any by name");
}

static bool is_read(const struct exr_selection *selection, const struct exr_channel *channel)
{
    for (uint32_t i = 0; i < selection->layers.count; i++)
        for (uint32_t c = 0; c < selection->sources[i].width; c++)
            if (selection->sources[i].channels[c] == channel)
                return true;
    return channel == selection->alpha;
}

static bool is_any_read(const struct exr_selection *selection, const struct exr_group *group)
{
    for (uint32_t i = 0; i < selection->layers.count; i++)
        if (selection->sources[i].group == group)
            return true;
    return false;
}

/* A named group that is wholly left out stands once, for all its channels. */
static void list_left_out(const struct exr_contents *contents, const struct exr_selection *selection,
                          struct name_list *left_out)
{
    const struct exr_channel *before = NULL;
    for (size_t i = 0; i < contents->channel_count; i++) {
        const struct exr_channel *channel = &contents->channels[i];
        const struct exr_group *group = contents->owners[i];
        if (is_read(selection, channel) || (channel->is_variance && selection->with_variance))
            continue;
        if (!group && (!before || before->part != channel->part))
            name_list_add(left_out, channel->part_name);
        else if (group && (!group->name[0] || is_any_read(selection, group)))
            name_list_add(left_out, exr_channel_group(channel).name);
        else if (group && group->member == channel)
            name_list_add(left_out, group->name);
        before = channel;
    }
}

static void describe(const struct exr_contents *contents, const struct exr_selection *selection,
                     struct channel_choice *choice)
{
    const struct exr_layer *first = selection->sources;
    list_left_out(contents, selection, &choice->left_out);
    if (selection->layers.count > 1 || first->width > PLANE_CHANNELS) {
        for (uint32_t i = 0; i < selection->layers.count; i++)
            name_list_add(&choice->channels, selection->layers.items[i].name);
        return;
    }
    bool whole = first->is_picture || first->width > 1;
    copy_printable(choice->layer, sizeof choice->layer, whole ? first->group->name : first->name);
    for (uint32_t c = 0; c < first->width; c++)
        name_list_add(&choice->channels, last_component(first->channels[c]->name));
    if (selection->alpha)
        name_list_add(&choice->channels, last_component(selection->alpha->name));
}

static int select_picture(const struct exr_contents *contents, const struct layer_request *request,
                          struct exr_selection *selection, struct error *err)
{
    struct exr_layer layer;
    if (!exr_find_layer(contents, NULL, &layer, err))
        return select_plain(&layer, selection, err);
    struct error cause = *err;
    if (cause.code == PARITY_EFORMAT && !request->as_raster)
        error_format(err, cause.code, "%s; or --all-layers reads them all", cause.message);
    return err->code;
}

int exr_select(const struct exr_contents *contents, const struct layer_request *request,
               struct exr_selection *selection, struct channel_choice *choice, struct error *err)
{
    for (uint32_t i = 0; i < request->count; i++)
        if (select_named(contents, request, i, selection, choice, err))
            return err->code;
    if (request->all || is_whole_export(contents, request)
            ? select_all(contents, request, selection, err)
            : !request->count && select_picture(contents, request, selection, err))
        return err->code;

    choice->has_variance = true;
    for (uint32_t i = 0; i < selection->layers.count; i++)
        for (uint32_t c = 0; c < selection->sources[i].width; c++)
            choice->has_variance &= selection->sources[i].channels[c]->variance != NULL;
    selection->with_variance = request->with_variance && choice->has_variance;
    if (request->as_raster && (selection->sources->is_picture || selection->sources->width > 1))
        selection->alpha = selection->sources->group->channels[ROLE_ALPHA];
    choice->of_all_layers = request->all;
    describe(contents, selection, choice);
    return PARITY_OK;
}
