#include "client/ctl/check/scenes.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/stated_limits.h"

/* A scene in an unreadable folder must not go missing in silence. */
static int stop_if_unreadable(const char *path, int failure)
{
    (void)path;
    return failure != ENOENT && failure != ENOTDIR;
}

/* glob(3) knows no "**", so that is tried as each number of folders in turn. */
static int glob_deep(const char *pattern, struct arena *arena, glob_t *found, struct error *err)
{
    const char *deep = strstr(pattern, "**");
    if (deep && (deep[2] != '/' || (deep > pattern && deep[-1] != '/') || strstr(deep + 2, "**")))
        return error_set(err, PARITY_EINVAL, "** may come once, and stands for folders: scenes/**/*.xml");
    const char *folders = arena_format(arena, "%.*s", deep ? (int)(deep - pattern) : 0, pattern);
    for (unsigned depth = 0; depth <= (deep ? LIMIT_SCENE_DEPTH : 0); depth++) {
        int failure = glob(arena_format(arena, "%s%s", folders, deep ? deep + 3 : pattern),
                           GLOB_BRACE | GLOB_NOSORT | (depth ? GLOB_APPEND : 0), stop_if_unreadable, found);
        if (failure && failure != GLOB_NOMATCH)
            return error_set(err, PARITY_EIO, "cannot read a folder of '%s': %s", pattern, strerror(errno));
        folders = arena_format(arena, "%s*/", folders);
    }
    if (found->gl_pathc == 0)
        return error_set(err, PARITY_EINVAL, "no file matches '%s' in the suite file's folder", pattern);
    return PARITY_OK;
}

/* The length of the folders before the first wildcard. */
static size_t fixed_length(const char *pattern)
{
    size_t length = strcspn(pattern, "*?[{\\");
    while (length > 0 && pattern[length - 1] != '/')
        length--;
    return length;
}

static const char *stem_of(const char *path, struct arena *arena)
{
    char *stem = arena_format(arena, "%s", path);
    size_t length = strlen(stem);
    if (length > 0 && stem[length - 1] == '/')
        stem[length - 1] = '\0';
    const char *base = basename(stem);
    char *dot = strrchr(base + strspn(base, "."), '.');
    if (dot)
        *dot = '\0';
    return stem;
}

static int by_path(const void *a, const void *b)
{
    return strverscmp(((const struct scene *)a)->path, ((const struct scene *)b)->path);
}

int scenes_find(const char *pattern, struct arena *arena, struct scene **scenes, size_t *count,
                struct error *err)
{
    glob_t found = {0};
    int code = glob_deep(pattern, arena, &found, err);
    *scenes = arena_allocate(arena, found.gl_pathc * sizeof **scenes);
    *count = 0;
    for (size_t i = 0; i < found.gl_pathc && !code; i++) {
        const char *path = found.gl_pathv[i];
        if (strcmp(basename(path), ".") != 0 && strcmp(basename(path), "..") != 0)
            (*scenes)[(*count)++] =
                (struct scene){arena_format(arena, "%s%s", path[0] == '-' ? "./" : "", path),
                               stem_of(path + strnlen(path, fixed_length(pattern)), arena)};
    }
    globfree(&found);
    qsort(*scenes, *count, sizeof **scenes, by_path);
    return code;
}
