/* The Forum's IDs read CURVE_GAMUT_scene or CURVE_GAMUT_display. OpenColorIO's follow that after "ocio:". */
#include "image/colour.h"

#include <math.h>
#include <stdio.h>

#include "base/util.h"
#include "image/name_list.h"

#define D65 0.3127f, 0.3290f
#define ACES_WHITE 0.32168f, 0.33767f
#define OCIO_PREFIX "ocio:"
#define ROUNDING 1e-3f /* the Forum's allowance in matching chromaticities to an ID */

static const struct gamut {
    const char *name, *linear_id;
    float chromaticities[8];
} gamuts[] = {
    {"rec709", "lin_rec709_scene", {0.64f, 0.33f, 0.30f, 0.60f, 0.15f, 0.06f, D65}},
    {"ap0", COLOUR_ID_ACES, {0.7347f, 0.2653f, 0, 1, 0.0001f, -0.077f, ACES_WHITE}},
    {"ap1", "lin_ap1_scene", {0.713f, 0.293f, 0.165f, 0.83f, 0.128f, 0.044f, ACES_WHITE}},
    {"p3d65", "lin_p3d65_scene", {0.68f, 0.32f, 0.265f, 0.69f, 0.15f, 0.06f, D65}},
    {"rec2020", "lin_rec2020_scene", {0.708f, 0.292f, 0.17f, 0.797f, 0.131f, 0.046f, D65}},
    {"adobergb", "lin_adobergb_scene", {0.64f, 0.33f, 0.21f, 0.71f, 0.15f, 0.06f, D65}},
    /* White is where equal values lie, which for XYZ is not the scene's white. */
    {"ciexyzd65", COLOUR_ID_XYZ, {1, 0, 0, 1, 0, 0, 1 / 3.f, 1 / 3.f}},
    {"xyzd65", COLOUR_ID_XYZ, {1, 0, 0, 1, 0, 0, 1 / 3.f, 1 / 3.f}},
};

struct id_parts {
    char curve[32];
    const struct gamut *gamut; /* NULL if the ID is not recognised */
};

static struct id_parts split(const char *id)
{
    struct id_parts parts = {0};
    char gamut[32], state[32];
    if (strncmp(id, OCIO_PREFIX, strlen(OCIO_PREFIX)) == 0)
        id += strlen(OCIO_PREFIX);
    if (sscanf(id, "%31[^_:]_%31[^_]_%31s", parts.curve, gamut, state) != 3 ||
        (strcmp(state, "scene") != 0 && strcmp(state, "display") != 0))
        return (struct id_parts){0};
    for (size_t i = 0; i < COUNT_OF(gamuts); i++)
        if (strcmp(gamut, gamuts[i].name) == 0)
            parts.gamut = &gamuts[i];
    return parts;
}

struct colour_label colour_label_from(const char *id, const float *chromaticities)
{
    struct colour_label label = {0};
    if (strcmp(id, "unknown") != 0)
        copy_printable(label.id, sizeof label.id, id);
    struct id_parts parts = split(label.id);
    /* The ID comes first, as the Forum advises: programs pass chromaticities on after converting. */
    if (parts.gamut) {
        label.kind = strcmp(parts.curve, "lin") == 0 ? COLOUR_LINEAR : COLOUR_ENCODED;
        chromaticities = parts.gamut->chromaticities;
    } else if (strcmp(label.id, COLOUR_ID_DATA) == 0) {
        label.kind = COLOUR_DATA;
        chromaticities = NULL;
    } else if (label.id[0]) {
        label.kind = COLOUR_UNRECOGNISED;
    } else if (!chromaticities) {
        chromaticities = gamuts[0].chromaticities;
    }
    label.has_chromaticities = chromaticities != NULL;
    if (chromaticities)
        memcpy(label.chromaticities, chromaticities, sizeof label.chromaticities);
    return label;
}

const char *colour_label_id(const struct colour_label *label)
{
    for (size_t i = 0; !label->id[0] && label->has_chromaticities && i < COUNT_OF(gamuts); i++) {
        bool same = true;
        for (size_t at = 0; at < COUNT_OF(label->chromaticities); at++)
            same &= fabsf(label->chromaticities[at] - gamuts[i].chromaticities[at]) <= ROUNDING;
        if (same)
            return gamuts[i].linear_id;
    }
    return label->id;
}

static bool names_a_space(const struct colour_label *label)
{
    return label->id[0] && label->kind != COLOUR_DATA;
}

bool colour_ids_conflict(const struct colour_label *a, const struct colour_label *b)
{
    if (a->kind == COLOUR_ENCODED || b->kind == COLOUR_ENCODED)
        return strcmp(split(a->id).curve, split(b->id).curve) != 0;
    return names_a_space(a) && names_a_space(b) && !(a->has_chromaticities && b->has_chromaticities) &&
           strcmp(a->id, b->id) != 0;
}
