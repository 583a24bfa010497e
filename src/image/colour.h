/* What an EXR says its values mean, by chromaticities or by an ID of the ASWF's Color Interop Forum. */
#ifndef PARITY_IMAGE_COLOUR_H
#define PARITY_IMAGE_COLOUR_H

#include <stdbool.h>

enum colour_kind {
    COLOUR_LINEAR,
    COLOUR_ENCODED,      /* by a curve, such as sRGB's */
    COLOUR_DATA,         /* normals, depth and the like */
    COLOUR_UNRECOGNISED, /* a studio's own ID */
};

struct colour_label {
    char id[128]; /* "" if the file has none */
    enum colour_kind kind;
    bool has_chromaticities;
    float chromaticities[8]; /* x and y of red, green, blue and white */
};

#define COLOUR_ID_DATA "data"
#define COLOUR_ID_ACES "lin_ap0_scene"
#define COLOUR_ID_XYZ "lin_ciexyzd65_scene"

/* From an EXR's two attributes: id may be "", and chromaticities NULL. With neither it is Rec. 709. */
struct colour_label colour_label_from(const char *id, const float *chromaticities);
/* The ID to write for it, or "". */
const char *colour_label_id(const struct colour_label *label);
/* Whether the two differ in a way that chromaticities cannot show. */
bool colour_ids_conflict(const struct colour_label *a, const struct colour_label *b);

#endif
