#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "image/picture.h"
#include "image/tiff.h"

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
    int order = compare_naturally((*a)->d_name, (*b)->d_name);
    return order ? order : strcmp((*a)->d_name, (*b)->d_name);
}

/* macOS leaves a hidden "._x.exr" beside each "x.exr". */
static int is_visible_picture(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && format_of_name(entry->d_name) != FORMAT_UNKNOWN;
}

/* A file that cannot be read is not one: it stays in the list, and is then reported. */
static bool is_integer_tiff(const char *path)
{
    struct input_file file;
    struct error unused;
    if (input_file_open(&file, path, &unused))
        return false;
    bool is_integer = file.format == FORMAT_TIFF && tiff_holds_integers(&file);
    input_file_close(&file);
    return is_integer;
}

bool is_folder(const char *path)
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

/* Appends the TIFFs among the entries, or else the other batches. */
static int append_batches(struct path_list *list, const char *folder, struct dirent *const *entries,
                          int count, bool tiffs, struct error *err)
{
    int code = PARITY_OK;
    for (int i = 0; !code && i < count; i++) {
        const char *name = entries[i]->d_name;
        enum file_format format = format_of_name(name);
        char *path;
        if (!format_may_be_linear(format) || (format == FORMAT_TIFF) != tiffs)
            continue;
        if (asprintf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name) < 0)
            return error_no_memory(err);
        if (!is_folder(path) && !(tiffs && is_integer_tiff(path)))
            code = append(list, path, err);
        free(path);
    }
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
    int count = scandir(path, &entries, is_visible_picture, compare_entries);
    if (count < 0)
        return error_set(err, PARITY_EIO, "%s: %s", path, strerror(errno));
    size_t before = list->count;
    int code = append_batches(list, path, entries, count, false, err);
    /* A TIFF beside EXRs is most likely a copy of one, which must not count twice. */
    if (!code && list->count == before)
        code = append_batches(list, path, entries, count, true, err);
    bool display_encoded = false;
    for (int i = 0; i < count; i++) {
        enum file_format format = format_of_name(entries[i]->d_name);
        display_encoded |= format == FORMAT_PNG || format == FORMAT_TIFF || format == FORMAT_OTHER_DISPLAY;
        free(entries[i]);
    }
    free(entries);
    if (code || list->count > before)
        return code;
    return error_set(
        err, PARITY_EINVAL, "%s: the folder has no " BATCH_FORMATS " files%s", path,
        display_encoded ? "; its PNG, JPEG or integer TIFF files are display-encoded, not linear light" : "");
}

void path_list_finish(struct path_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct path_list){0};
}
