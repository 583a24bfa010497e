/* An EXR's channels in groups, whose names agree up to the last dot, and which group is the picture.
 * docs/inputs.md states the rule. */
#ifndef PARITY_IMAGE_EXR_GROUPS_H
#define PARITY_IMAGE_EXR_GROUPS_H

#include "image/picture.h"

struct exr_channel {
    int part;
    const char *part_name; /* "" unless the file has several parts */
    const char *name;
    bool deep;
};

enum exr_role {
    ROLE_RED,
    ROLE_GREEN,
    ROLE_BLUE,
    ROLE_ALPHA,
    ROLE_LUMINANCE,
    ROLE_RED_CHROMA,
    ROLE_BLUE_CHROMA,
    ROLE_X, /* with ROLE_LUMINANCE for Y */
    ROLE_Z,
    ROLE_OTHER,
    ROLE_COUNT,
};

enum exr_group_kind {
    GROUP_UNUSABLE,
    GROUP_RGB, /* a grey group too: its one channel has all three roles */
    GROUP_XYZ, /* with X, Y and Z in the roles of red, green and blue */
    GROUP_LUMINANCE_CHROMA,
};

struct exr_group {
    int part;
    const struct exr_channel *member;               /* any one of its channels */
    char name[512];                                 /* as --layer takes it */
    size_t prefix_length;                           /* of its channels' names, without the dot */
    const struct exr_channel *channels[ROLE_COUNT]; /* NULL where it has none */
    unsigned channels_besides_alpha;
    enum exr_group_kind kind;
};

/* wanted is --layer, or NULL. Messages name no file. */
int exr_choose_picture(const struct exr_channel *channels, size_t count, const char *wanted,
                       struct exr_group *chosen, struct error *err);

/* What reading that layer takes of the channels, and what it leaves out. */
int exr_describe_choice(const struct exr_channel *channels, size_t count, const struct exr_group *chosen,
                        bool with_alpha, struct channel_choice *choice, struct error *err);

#endif
