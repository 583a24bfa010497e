/* An EXR's channels in groups, whose names agree up to the last dot, and which group is the picture.
 * docs/inputs.md states the rule. */
#ifndef PARITY_IMAGE_EXR_GROUPS_H
#define PARITY_IMAGE_EXR_GROUPS_H

#include "image/picture.h"

struct exr_channel {
    const char *part_name; /* "" unless the file has several parts */
    const char *name;
    const char *variance; /* the channel in which an export has this one's variance; else NULL */
    int part;
    bool is_variance, deep, whole_numbers, subsampled;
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
    char name[EXR_FULL_NAME_BYTES];                 /* as --layer takes it */
    size_t prefix_length;                           /* of its channels' names, without the dot */
    const struct exr_channel *channels[ROLE_COUNT]; /* NULL where it has none */
    unsigned channels_besides_alpha;
    enum exr_group_kind kind;
};

enum exr_role role_of(const char *suffix);
const char *last_component(const char *name);
bool names_finished_picture(const char *name);
bool is_grey(const struct exr_group *group);

/* The channel alone, as grey, under its full name. */
struct exr_group exr_channel_group(const struct exr_channel *channel);
/* `groups` has room for one for each channel, and `owners`, unless NULL, gets each channel's. Deep channels
 * are in none. Returns how many there are. */
size_t exr_group_channels(const struct exr_channel *channels, size_t count, struct exr_group *groups,
                          const struct exr_group **owners);

/* wanted is --layer, or NULL. The error is PARITY_EINVAL if several could be it. Messages name no file. */
int exr_choose_picture(const struct exr_channel *channels, size_t count, const char *wanted,
                       struct exr_group *chosen, struct error *err);

#endif
