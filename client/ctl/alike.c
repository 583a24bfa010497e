#include "client/ctl/alike.h"

#include <stdlib.h>

#include "base/util.h"

struct colour_space colour_space_of(const struct picture *picture)
{
    struct colour_space colour = {picture->colour.has_chromaticities};
    memcpy(colour.chromaticities, picture->colour.chromaticities, sizeof colour.chromaticities);
    if (picture->colour.kind != COLOUR_DATA)
        copy_text(colour.id, sizeof colour.id, picture->colour.id);
    return colour;
}

static const char *space_name(const struct colour_label *label)
{
    const char *id = colour_label_id(label);
    return *id ? id : "linear, with no name";
}

int check_same_space(const char *a_name, const struct picture *a, const char *b_name, const struct picture *b,
                     struct error *err)
{
    struct colour_space ours = colour_space_of(a), theirs = colour_space_of(b);
    bool conflict = colour_ids_conflict(&a->colour, &b->colour);
    if (!conflict && !check_same_colour(a_name, &ours, b_name, &theirs, err))
        return PARITY_OK;
    if (!a->colour.id[0] && !b->colour.id[0])
        return err->code;
    return error_set(err, PARITY_EMISMATCH,
                     "the %s differ: %s is %s, but %s is %s; convert both to one colour space",
                     conflict ? "colour spaces" : "chromaticities", a_name, space_name(&a->colour), b_name,
                     space_name(&b->colour));
}

static int colour_detail(const struct picture *picture)
{
    return (picture->colour.id[0] != '\0') + (picture->colour.kind == COLOUR_UNRECOGNISED) +
           3 * picture->colour.has_chromaticities;
}

int model_admit(struct model *model, const char *path, const struct picture *picture, struct error *err)
{
    struct grid size = {.width = model->picture.width, .height = model->picture.height};
    if (model->path[0] && (check_same_size(model->path, &size, path, picture->width, picture->height, err) ||
                           check_same_space(model->path, &model->picture, path, picture, err)))
        return err->code;
    if (!model->path[0] || colour_detail(picture) > colour_detail(&model->picture)) {
        copy_text(model->path, sizeof model->path, path);
        model->picture = picture_metadata(picture);
    }
    model->has_stand_in |= picture->choice.stands_in;
    model->has_layers |= picture->choice.channels.count && !picture->choice.stands_in;
    return PARITY_OK;
}

void model_adopt_names(struct model *model, const struct layers *job, const char *const *typed,
                       uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        int found = layers_look_up(job, typed[i]);
        if (found >= 0)
            copy_text(model->layer_names[i], sizeof *model->layer_names, job->items[found].name);
    }
}

int align_layers(const char *other_path, const struct layers *other, const char *path,
                 struct picture *picture, struct error *err)
{
    const struct layers *own = layers_or_plain(picture->layers);
    uint8_t place[PARITY_CHANNELS_MAX];
    bool in_order = true;
    if (layers_match(other_path, other, path, own, place, err))
        return err->code;
    for (uint32_t i = 0; i < other->count; i++)
        in_order &= place[i] == i;
    if (in_order)
        return PARITY_OK;
    size_t pixels = (size_t)picture->width * picture->height;
    float *values = malloc(picture_values(picture) * sizeof *values);
    if (!values)
        return error_no_memory(err);
    for (uint32_t i = 0; i < other->count; i++)
        memcpy(values + pixels * channels_before(other, i),
               picture->values + pixels * channels_before(own, place[i]),
               pixels * other->items[i].channels * sizeof *values);
    free(picture->values);
    picture->values = values;
    *picture->layers = *other;
    return PARITY_OK;
}
