#include "base/layer_names.h"

#include <strings.h>

#include "base/util.h"

static const struct {
    const char *before, *since;
} renamed[] = {
    {"DiffDir", "Diffuse Direct"},
    {"DiffInd", "Diffuse Indirect"},
    {"DiffCol", "Diffuse Color"},
    {"GlossDir", "Glossy Direct"},
    {"GlossInd", "Glossy Indirect"},
    {"GlossCol", "Glossy Color"},
    {"TransDir", "Transmission Direct"},
    {"TransInd", "Transmission Indirect"},
    {"TransCol", "Transmission Color"},
    {"VolumeDir", "Volume Direct"},
    {"VolumeInd", "Volume Indirect"},
    {"Emit", "Emission"},
    {"Env", "Environment"},
    {"AO", "Ambient Occlusion"},
    {"IndexOB", "Object Index"},
    {"IndexMA", "Material Index"},
    {"GreasePencil", "Grease Pencil"},
};

typedef int (*text_order)(const char *, const char *, size_t);

struct part {
    const char *text;
    size_t length;
};

static bool parts_are_equal(struct part one, struct part other, text_order order)
{
    return one.length == other.length && order(one.text, other.text, one.length) == 0;
}

static struct part as_named_today(struct part part, text_order order)
{
    for (size_t i = 0; i < COUNT_OF(renamed); i++)
        if (parts_are_equal(part, (struct part){renamed[i].before, strlen(renamed[i].before)}, order))
            return (struct part){renamed[i].since, strlen(renamed[i].since)};
    return part;
}

static bool are_same(const char *one, const char *other, text_order order)
{
    for (;; one++, other++) {
        struct part ours = {one, strcspn(one, ".")}, theirs = {other, strcspn(other, ".")};
        one += ours.length;
        other += theirs.length;
        if (*one != *other ||
            !parts_are_equal(as_named_today(ours, order), as_named_today(theirs, order), order))
            return false;
        if (!*one)
            return true;
    }
}

bool layer_names_are_same(const char *one, const char *other)
{
    return are_same(one, other, strncmp);
}

bool layer_name_ends_with(const char *name, const char *end)
{
    const char *dot = strchr(name, '.');
    return are_same(name, end, strncasecmp) || (dot && layer_name_ends_with(dot + 1, end));
}
