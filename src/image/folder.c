#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "image/picture.h"

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    int order = compare_naturally((*a)->d_name, (*b)->d_name);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

/* Hidden files never match: macOS leaves a "._x.exr" beside each "x.exr". */
static bool matches(const char *name, const char *pattern)
{
    return fnmatch(pattern, name, FNM_CASEFOLD | FNM_PERIOD) == 0;
}

static bool is_display_encoded(const char *name)
{
    return matches(name, "*.png") || matches(name, "*.jp*g") || matches(name, "*.tif*");
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int append(struct path_list *list, const char *path, struct error *err)
{
    char **paths = reallocarray(list->paths, list->count + 1, sizeof *paths);
    if (!paths)
        return error_no_memory(err);
    list->paths = paths;
    if (!(paths[list->count] = strdup(path)))
        return error_no_memory(err);
    list->count++;
    return PARITY_OK;
}

static int append_if_picture(struct path_list *list, const char *folder, const char *name, struct error *err)
{
    char *path;
    if (!matches(name, "*.exr") && !matches(name, "*.pfm"))
        return PARITY_OK;
    if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
        return error_no_memory(err);
    int code = is_folder(path) ? PARITY_OK : append(list, path, err);
    free(path);
    return code;
}

int path_list_add_pictures(struct path_list *list, const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(err, PARITY_EIO, "%s: %s", path, strerror(errno));
    if (!S_ISDIR(status.st_mode))
        return append(list, path, err);

    struct dirent **entries;
    int count = scandir(path, &entries, NULL, compare_entries), code = PARITY_OK;
    if (count < 0)
        return error_set(err, PARITY_EIO, "%s: %s", path, strerror(errno));
    size_t before = list->count;
    bool display_encoded = false;
    for (int i = 0; i < count; i++) {
        code = code ? code : append_if_picture(list, path, entries[i]->d_name, err);
        display_encoded |= is_display_encoded(entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    if (code || list->count > before)
        return code;
    return error_set(err, PARITY_EINVAL, "%s: the folder has no EXR or PFM files%s", path,
                     display_encoded ? "; its PNG, JPEG or TIFF files are display-encoded, not linear light"
                                     : "");
}

void path_list_finish(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct path_list){0};
}
