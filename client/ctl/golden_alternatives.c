#include "client/ctl/golden_alternatives.h"

#include <errno.h>
#include <fnmatch.h>
#include <glob.h>

#include "client/ctl/golden_folders.h"
#include "client/ctl/launch/files.h"

#define WILDCARDS "*?["
#define MOST_NAMES_TRIED 1000

bool has_wildcard_of(const char *pattern, const char *wildcards)
{
    for (const char *c = pattern; *c; c += c[0] == '\\' && c[1] ? 2 : 1)
        if (strchr(wildcards, *c))
            return true;
    return false;
}

bool has_wildcard(const char *pattern)
{
    return has_wildcard_of(pattern, WILDCARDS);
}

const char *wildcards_escaped(const char *text, struct arena *arena)
{
    char *escaped = arena_allocate(arena, 2 * strlen(text) + 1), *end = escaped;
    for (; *text; *end++ = *text++)
        if (strchr(WILDCARDS "\\", *text))
            *end++ = '\\';
    return escaped;
}

/* Where its extension starts, unless a wildcard could be part of that. */
static const char *fixed_extension(const char *pattern)
{
    const char *dot = strrchr(basename(pattern), '.');
    return dot && !has_wildcard(dot) ? dot : NULL;
}

static int stop_if_unreadable(const char *path, int failure)
{
    (void)path;
    return failure != ENOENT && failure != ENOTDIR;
}

int golden_find_alternatives(const char *pattern, const char *actual_path, struct arena *arena,
                             struct words *found, struct error *err)
{
    glob_t matches = {0};
    *found = (struct words){0};
    int failure = glob(pattern, GLOB_NOSORT, stop_if_unreadable, &matches), code = PARITY_OK;
    if (failure && failure != GLOB_NOMATCH)
        code = error_set(err, PARITY_EIO, "cannot read a folder of '%s': %s", pattern, strerror(errno));
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        if ((fixed_extension(pattern) || has_picture_extension(path)) && !is_folder(path) &&
            !(actual_path && is_same_file(path, actual_path)))
            words_add(found, arena, arena_format(arena, "%s", path));
    }
    globfree(&matches);
    sort_naturally(found);
    return code;
}

/* The last wildcard carries the number: out*.png gives out.png and then out-2.png, and out-?.png gives
 * out-1.png. A star that stands for a whole word gives "default". */
static const char *filled(const char *pattern, const char *extension, unsigned number, struct arena *arena)
{
    size_t length = strlen(pattern);
    if (length > 2 && strcmp(pattern + length - 2, ".*") == 0)
        pattern = arena_format(arena, "%.*s%s", (int)length - 2, pattern, extension);
    else if (!fixed_extension(pattern) && pattern[length - 1] == '*')
        pattern = arena_format(arena, "%s%s", pattern, extension);
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (const char *c = pattern; *c; c++) {
        unsigned own = has_wildcard(c + 1) ? 1 : number;
        if (*c == '*') {
            fputs(c == pattern || strchr("/-_.", c[-1]) ? "default" : "", out);
            if (own > 1)
                fprintf(out, "-%u", own);
        } else if (*c == '?') {
            fprintf(out, "%u", own);
        } else if (*c == '[' && strchr(c, ']')) {
            c = strchr(c, ']');
            fprintf(out, "%u", has_wildcard(c + 1) ? 1 : number);
        } else {
            fputc(c[0] == '\\' && c[1] ? *++c : *c, out);
        }
    }
    return draft_end(&draft, arena);
}

int golden_name_alternative(const char *pattern, const char *extension, struct arena *arena,
                            const char **path, struct error *err)
{
    for (unsigned number = 1; number <= MOST_NAMES_TRIED; number++) {
        *path = filled(pattern, extension, number, arena);
        if (is_missing(*path) && fnmatch(pattern, *path, FNM_PATHNAME | FNM_PERIOD) == 0)
            return PARITY_OK;
    }
    return error_set(err, PARITY_EINVAL, "found no free name that '%s' matches; put a * before its extension",
                     pattern);
}

/* Compared in this order. */
struct nearness {
    size_t failed_layers;
    double distance;
};

static struct nearness nearness_of(const struct golden_report *report)
{
    struct nearness nearness = {0};
    for (const struct golden_layer *layer = report->layers; layer < report->layers + report->layer_count;
         layer++) {
        nearness.failed_layers += golden_layer_fails(layer);
        nearness.distance += layer->absent_from ? INFINITY : golden_distance(&layer->result);
    }
    return nearness;
}

static bool is_nearer(const struct golden_report *report, const struct golden_report *other)
{
    struct nearness ours = nearness_of(report), theirs = nearness_of(other);
    return ours.failed_layers != theirs.failed_layers ? ours.failed_layers < theirs.failed_layers
                                                      : ours.distance < theirs.distance;
}

int golden_compare_alternatives(const struct words *expected, const char *actual_path,
                                const struct golden_request *request, const char *diff_path,
                                struct arena *arena, struct golden_report *report, struct error *err)
{
    struct golden_alternative *alternatives = arena_allocate(arena, expected->count * sizeof *alternatives);
    struct golden_report nearest = {PARITY_FAIL, {expected->items[0]}};
    const char *unreadable = NULL;
    *report = (struct golden_report){0};
    for (size_t i = 0; i < expected->count; i++) {
        const char *path = expected->items[i];
        if (check_diff_spares(diff_path, path, err))
            return err->code;
        int code = golden_compare_files(path, actual_path, request, NULL, arena, report, err);
        if (report->actual_is_unsound)
            return code;
        alternatives[i] = (struct golden_alternative){
            path, arena_format(arena, "%s", code ? err->message : golden_summary(report).text),
            code ? PARITY_FAIL : report->verdict, code && code != PARITY_EMISMATCH};
        if (alternatives[i].is_unreadable)
            unreadable = path;
        if (!code && (!nearest.layers || is_nearer(report, &nearest)))
            nearest = *report;
    }
    *report = nearest;
    /* Once more, for its picture or for its error. */
    if (nearest.verdict != PARITY_PASS && (diff_path || unreadable || !nearest.layers) &&
        golden_compare_files(unreadable ? unreadable : nearest.paths[SIDE_EXPECTED], actual_path, request,
                             diff_path, arena, report, err))
        return err->code;
    report->alternatives = alternatives;
    report->alternative_count = expected->count;
    return PARITY_OK;
}
