#include "image/exr_groups.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/layer_names.h"
#include "base/util.h"

enum exr_role role_of(const char *suffix)
{
    static const char *const spellings[ROLE_OTHER][2] = {
        [ROLE_RED] = {"R", "red"},         [ROLE_GREEN] = {"G", "green"}, [ROLE_BLUE] = {"B", "blue"},
        [ROLE_ALPHA] = {"A", "alpha"},     [ROLE_LUMINANCE] = {"Y", "Y"}, [ROLE_RED_CHROMA] = {"RY", "RY"},
        [ROLE_BLUE_CHROMA] = {"BY", "BY"}, [ROLE_X] = {"X", "X"},         [ROLE_Z] = {"Z", "Z"},
    };
    for (enum exr_role role = 0; role < ROLE_OTHER; role++)
        if (strcasecmp(suffix, spellings[role][0]) == 0 || strcasecmp(suffix, spellings[role][1]) == 0)
            return role;
    return ROLE_OTHER;
}

const char *last_component(const char *name)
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

bool names_finished_picture(const char *name)
{
    static const char *const words[] = {"Combined", "beauty", "rgba", "rgb"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(last_component(name), words[i]) == 0)
            return true;
    return false;
}

/* An empty group named for the first prefix_length bytes of the channel's name, and for its part. */
static struct exr_group group_of(const struct exr_channel *channel, size_t prefix_length)
{
    struct exr_group group = {.part = channel->part, .member = channel, .prefix_length = prefix_length};
    const char *part =
        prefix_length && is_within(channel->name, channel->part_name) ? "" : channel->part_name;
    snprintf(group.name, sizeof group.name, "%s%s%.*s", part, *part && prefix_length ? "." : "",
             (int)prefix_length, channel->name);
    return group;
}

static void make_grey(struct exr_group *group, const struct exr_channel *channel)
{
    group->channels[ROLE_RED] = group->channels[ROLE_GREEN] = group->channels[ROLE_BLUE] = channel;
    group->kind = GROUP_RGB;
}

struct exr_group exr_channel_group(const struct exr_channel *channel)
{
    struct exr_group group = group_of(channel, strlen(channel->name));
    make_grey(&group, channel);
    return group;
}

bool is_grey(const struct exr_group *group)
{
    return group->kind == GROUP_RGB && group->channels[ROLE_RED] == group->channels[ROLE_GREEN];
}

static void make_xyz(struct exr_group *group)
{
    group->channels[ROLE_RED] = group->channels[ROLE_X];
    group->channels[ROLE_GREEN] = group->channels[ROLE_LUMINANCE];
    group->channels[ROLE_BLUE] = group->channels[ROLE_Z];
    group->kind = GROUP_XYZ;
}

static void classify(struct exr_group *group)
{
    const struct exr_channel **has = group->channels;
    bool luminance_and_depth = group->channels_besides_alpha == 2 && has[ROLE_LUMINANCE] && has[ROLE_Z];
    /* Anywhere else, X, Y and Z are coordinates. */
    bool in_place_of_picture =
        (group->part == 0 && group->prefix_length == 0) || names_finished_picture(group->name);
    if (has[ROLE_RED] && has[ROLE_GREEN] && has[ROLE_BLUE])
        group->kind = GROUP_RGB;
    else if (has[ROLE_LUMINANCE] && has[ROLE_RED_CHROMA] && has[ROLE_BLUE_CHROMA])
        group->kind = GROUP_LUMINANCE_CHROMA;
    else if (has[ROLE_X] && has[ROLE_LUMINANCE] && has[ROLE_Z] && in_place_of_picture)
        make_xyz(group);
    else if (luminance_and_depth)
        make_grey(group, has[ROLE_LUMINANCE]);
    else if (group->channels_besides_alpha == 0) {
        make_grey(group, has[ROLE_ALPHA]);
        has[ROLE_ALPHA] = NULL;
    } else if (group->channels_besides_alpha == 1)
        for (enum exr_role role = 0; role < ROLE_COUNT && group->kind == GROUP_UNUSABLE; role++)
            if (role != ROLE_ALPHA && has[role])
                make_grey(group, has[role]);
}

static size_t prefix_length_of(const struct exr_channel *channel)
{
    const char *dot = strrchr(channel->name, '.');
    return dot ? (size_t)(dot - channel->name) : 0;
}

static bool is_same_group(const struct exr_group *a, const struct exr_group *b)
{
    return a->part == b->part && strcmp(a->name, b->name) == 0;
}

/* The channel's group among the first *used, which it joins if it is new. */
static struct exr_group *find_group(const struct exr_channel *channel, struct exr_group *groups, size_t *used)
{
    struct exr_group *group = groups;
    groups[*used] = group_of(channel, prefix_length_of(channel));
    while (!is_same_group(group, &groups[*used]))
        group++;
    *used += group == &groups[*used];
    return group;
}

size_t exr_group_channels(const struct exr_channel *channels, size_t count, struct exr_group *groups,
                          const struct exr_group **owners)
{
    size_t used = 0;
    for (const struct exr_channel *channel = channels; channel < channels + count; channel++) {
        if (channel->deep)
            continue;
        struct exr_group *group = find_group(channel, groups, &used);
        if (owners)
            owners[channel - channels] = group;
        enum exr_role role = role_of(last_component(channel->name));
        if (!group->channels[role])
            group->channels[role] = channel;
        group->channels_besides_alpha += role != ROLE_ALPHA;
    }
    for (size_t i = 0; i < used; i++)
        classify(&groups[i]);
    return used;
}

/* How likely the group is to be the picture; 0 if it cannot be. Only a sole best group is taken. */
static int preference(const struct exr_group *group, const char *wanted)
{
    if (group->kind == GROUP_UNUSABLE ||
        (group->member->is_variance && !(wanted && strstr(wanted, VARIANCE_LAYER))))
        return 0;
    if (wanted && strcmp(group->name, wanted) == 0)
        return 12;
    const char *pass = last_component(group->name);
    if (wanted && is_within(group->name, wanted) && pass == group->name + strlen(wanted) + 1 &&
        names_finished_picture(pass))
        return 11;
    /* A plain file answers to "ViewLayer.Combined", so that it can be compared with a layered one. */
    if (wanted && !is_within(group->name, wanted) && !layer_names_are_same(pass, wanted) &&
        !(group->name[0] == '\0' && names_finished_picture(wanted)))
        return 0;
    if (is_grey(group) && !group->channels[ROLE_LUMINANCE])
        return 1;
    bool finished = names_finished_picture(group->name), xyz = group->kind == GROUP_XYZ;
    /* Plain X, Y and Z may yet be positions: they come before any pass, but after a finished picture. */
    if (xyz && group->name[0] == '\0')
        return 5;
    return 4 + 4 * (group->prefix_length == 0) + (finished ? 2 - xyz : 0);
}

static bool choose_single_channel(const struct exr_channel *channels, size_t count, const char *wanted,
                                  struct exr_group *chosen)
{
    for (size_t i = 0; i < count; i++) {
        *chosen = exr_channel_group(&channels[i]);
        if (!channels[i].deep && strcmp(chosen->name, wanted) == 0)
            return true;
    }
    return false;
}

int exr_choose_picture(const struct exr_channel *channels, size_t count, const char *wanted,
                       struct exr_group *chosen, struct error *err)
{
    struct exr_group *groups = calloc(count, sizeof *groups);
    if (!groups)
        return error_no_memory(err);
    size_t group_count = exr_group_channels(channels, count, groups, NULL);
    int best = 0;
    for (size_t i = 0; i < group_count; i++)
        best = MAX(best, preference(&groups[i], wanted));

    struct name_list names = {0};
    for (size_t i = 0; i < group_count; i++) {
        if (best && preference(&groups[i], wanted) == best) {
            name_list_add(&names, groups[i].name);
            *chosen = groups[i];
        }
    }
    free(groups);

    if (best && names.count == 1)
        return PARITY_OK;
    if (best)
        return error_set(err, PARITY_EINVAL,
                         "several layers could be the picture; choose one with --layer: %s",
                         name_list_text(&names, PHRASE_BYTES).text);
    if (wanted && choose_single_channel(channels, count, wanted, chosen))
        return PARITY_OK;
    if (wanted)
        return error_set(err, PARITY_EFORMAT, "it has no layer '%s'", wanted);
    for (size_t i = 0; i < count; i++)
        if (!channels[i].deep)
            name_list_add(&names, exr_channel_group(&channels[i]).name);
    return error_set(
        err, PARITY_EFORMAT,
        "it has no R, G and B channels; --layer can name a layer, or one channel to read as grey: %s",
        name_list_text(&names, PHRASE_BYTES).text);
}
