#include "client/ctl/check/suite.h"

#include <stdlib.h>
#include <strings.h>

#include "base/util.h"
#include "client/ctl/check/case_keys.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/scenes.h"
#include "client/ctl/launch/files.h"

struct loading {
    struct suite *suite;
    struct ini_section *sections;
    const struct ini_section *defaults;
    bool has_batches; /* some section has the compare or furnace gate */
    int line;         /* of the mistake */
};

static const struct ini_section *section_named(const struct loading *loading, const char *name)
{
    const struct ini_section *section = loading->sections;
    while (section && strcmp(section->name, name) != 0)
        section = section->next;
    return section;
}

/* [a/b] adjusts one scene if [a] has a glob. Returns [a]. */
static const struct ini_section *section_adjusted_by(const struct loading *loading, const char *name)
{
    for (const struct ini_section *section = loading->sections; section; section = section->next) {
        size_t length = strlen(section->name);
        if (strncmp(name, section->name, length) == 0 && name[length] == '/' && ini_find(section, "scenes"))
            return section;
    }
    return NULL;
}

static const struct suite_case *case_named(const struct suite *suite, const char *name)
{
    for (size_t i = 0; i < suite->count; i++)
        if (strcmp(suite->cases[i].name, name) == 0)
            return &suite->cases[i];
    return NULL;
}

static int add_case(struct loading *loading, const struct ini_section *section, const struct scene *scene,
                    struct error *err)
{
    struct suite *suite = loading->suite;
    const char *name =
        scene ? arena_format(&suite->arena, "%s/%s", section->name, scene->stem) : section->name;
    loading->line = section->line;
    /* A name becomes part of its golden's path. */
    if (!name[0] || name[0] == '/' || strstr(arena_format(&suite->arena, "/%s/", name), "/../"))
        return error_set(err, PARITY_EINVAL, "'%s' cannot name a case: it is empty, or leads out of a folder",
                         name);
    const struct suite_case *twin = case_named(suite, name);
    if (twin && scene)
        return error_set(err, PARITY_EINVAL, "%s and %s would both be the case '%s'; give each a section",
                         twin->scene, scene->path, name);
    if (suite->count == LIMIT_SUITE_CASES)
        return error_set(err, PARITY_ELIMIT, "a suite has at most %u cases", LIMIT_SUITE_CASES);

    struct suite_case *item = &suite->cases[suite->count++];
    *item = (struct suite_case){name,
                                section->name,
                                scene ? scene->path : NULL,
                                scene ? scene->stem : NULL,
                                section->line,
                                .beside_batches = loading->has_batches};
    const struct ini_section *const sections[RANKS] = {loading->defaults, section,
                                                       scene ? section_named(loading, name) : NULL};
    return case_apply_keys(item, sections, &suite->arena, &loading->line, err);
}

static int add_section(struct loading *loading, const struct ini_section *section, struct error *err)
{
    const struct ini_setting *glob = ini_find(section, "scenes");
    if (!glob)
        return add_case(loading, section, NULL, err);
    struct scene *scenes;
    size_t count;
    loading->line = glob->line;
    if (scenes_find(glob->value, &loading->suite->arena, &scenes, &count, err))
        return err->code;
    for (size_t i = 0; i < count; i++)
        if (add_case(loading, section, &scenes[i], err))
            return err->code;
    return PARITY_OK;
}

static int add_sections(struct loading *loading, struct error *err)
{
    const struct ini_section *section;
    for (section = loading->sections; section; section = section->next) {
        const struct ini_setting *gate = ini_find(section, "gate");
        loading->has_batches |= gate && (strcasecmp(gate->value, gate_compare.name) == 0 ||
                                         strcasecmp(gate->value, gate_furnace.name) == 0);
        if (strcasecmp(section->name, "defaults") != 0 && strcasecmp(section->name, "default") != 0)
            continue;
        loading->line = section->line;
        if (loading->defaults)
            return error_set(err, PARITY_EINVAL, "the defaults are already on line %d",
                             loading->defaults->line);
        loading->defaults = section;
    }
    for (section = loading->sections; section; section = section->next)
        if (section != loading->defaults && !section_adjusted_by(loading, section->name) &&
            add_section(loading, section, err))
            return err->code;
    for (section = loading->sections; section; section = section->next) {
        const struct ini_section *parent = section_adjusted_by(loading, section->name);
        loading->line = section->line;
        if (parent && !case_named(loading->suite, section->name))
            return error_set(err, PARITY_EINVAL, "[%s] adjusts a scene that the glob of [%s] does not find",
                             section->name, parent->name);
    }
    return PARITY_OK;
}

static bool same_place(const char *path, const char *other)
{
    return path && other && strcmp(path, other) == 0;
}

/* A command that wrote its own golden would pass for ever. */
static int check_outputs(struct loading *loading, struct error *err)
{
    struct suite *suite = loading->suite;
    const char **outputs = arena_allocate(&suite->arena, suite->count * sizeof *outputs);
    const char **stored = arena_allocate(&suite->arena, suite->count * sizeof *stored);
    for (size_t i = 0; i < suite->count; i++) {
        outputs[i] = canonical_path(suite->cases[i].output, &suite->arena);
        stored[i] = canonical_path(suite->cases[i].stored, &suite->arena);
    }
    for (size_t i = 0; i < suite->count; i++) {
        loading->line = suite->cases[i].line;
        for (size_t j = 0; outputs[i] && j < suite->count; j++) {
            suite->cases[i].shares_output |= i != j && same_place(outputs[i], outputs[j]);
            if (same_place(outputs[i], stored[j]))
                return error_set(err, PARITY_EINVAL, "the output of [%s] would overwrite %s, which %s",
                                 suite->cases[i].name, suite->cases[j].stored,
                                 suite->cases[j].read_only ? "is a reference" : "only --update may");
        }
    }
    return PARITY_OK;
}

int suite_read(const char *path, struct suite *suite, struct error *err)
{
    *suite = (struct suite){0};
    struct loading loading = {suite};
    if (ini_file_read(path, &suite->arena, &loading.sections, err))
        return err->code;
    suite->cases = arena_allocate(&suite->arena, LIMIT_SUITE_CASES * sizeof *suite->cases);
    if (add_sections(&loading, err) || check_outputs(&loading, err))
        return error_prefix(err, "%s:%d", path, loading.line);
    if (suite->count == 0)
        return error_set(err, PARITY_EINVAL, "%s has no cases; 'parityctl check --help' shows one", path);
    return PARITY_OK;
}
