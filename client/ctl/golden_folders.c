#include "client/ctl/golden_folders.h"

#include <errno.h>
#include <fts.h>
#include <stdlib.h>

#include "client/ctl/launch/files.h"
#include "image/input_file.h"

bool has_picture_extension(const char *path)
{
    return format_is_read(format_of_name(path));
}

const char *path_in(const char *folder, const char *name, struct arena *arena)
{
    return arena_format(arena, "%s%s%s", folder, !folder[0] || folder[strlen(folder) - 1] == '/' ? "" : "/",
                        name);
}

static int by_name(const void *left, const void *right)
{
    const char *a = *(const char *const *)left, *b = *(const char *const *)right;
    int order = compare_naturally(a, b);
    return order ? order : strcmp(a, b);
}

void sort_naturally(struct words *words)
{
    if (words->count)
        qsort((void *)words->items, words->count, sizeof *words->items, by_name);
}

int golden_list_folder(const char *folder, struct arena *arena, struct words *pictures, struct words *others,
                       struct error *err)
{
    FTS *walk = fts_open((char *const[]){(char *)folder, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", folder, strerror(errno));
    int code = PARITY_OK;
    for (FTSENT *entry; !code && (entry = fts_read(walk));) {
        const char *name = entry->fts_path + strnlen(entry->fts_path, strlen(folder));
        int kind = entry->fts_info;
        if (entry->fts_level > 0 && entry->fts_name[0] == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR || kind == FTS_NS)
            code =
                error_set(err, PARITY_EIO, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (kind == FTS_D || kind == FTS_DP || kind == FTS_DC)
            continue;
        else if (has_picture_extension(name))
            words_add(pictures, arena, arena_format(arena, "%s", name + strspn(name, "/")));
        else if (others)
            words_add(others, arena, arena_format(arena, "%s", entry->fts_path));
    }
    fts_close(walk);
    sort_naturally(pictures);
    return code;
}

const char *golden_diff_in(const char *folder, const char *name, struct arena *arena)
{
    return arena_format(arena, "%s.diff.png", path_in(folder, name, arena));
}

/* A report is large, so only its words are kept. */
static void compare_file(struct golden_file *file, const char *expected, const char *actual,
                         const struct golden_request *request, const char *diff_folder, struct arena *arena)
{
    struct arena scratch = {0};
    struct golden_report report = {0};
    struct error err;
    const char *diff_path = diff_folder ? golden_diff_in(diff_folder, file->name, arena) : NULL;
    if (is_missing(actual)) {
        *file = (struct golden_file){file->name, FILE_MISSING, arena_format(arena, "there is no %s", actual)};
    } else if (is_missing(expected)) {
        *file = (struct golden_file){file->name, FILE_EXTRA,
                                     arena_format(arena, "it has no golden at %s", expected)};
    } else if ((diff_path && make_parent_folders(diff_path, &err)) ||
               golden_compare_files(expected, actual, request, diff_path, &scratch, &report, &err)) {
        file->status = err.code == PARITY_EMISMATCH ? FILE_MISMATCH : FILE_ERROR;
        file->summary = arena_format(arena, "%s", err.message);
    } else {
        file->status = report.verdict == PARITY_PASS ? FILE_PASS : FILE_FAIL;
        file->summary = arena_format(arena, "%s", golden_summary(&report).text);
        file->result = golden_json(&report);
    }
    file->diff_path = report.diff_path;
    file->actual_is_unsound = report.actual_is_unsound;
    arena_finish(&scratch);
}

/* The next run would take the diff pictures for pictures to compare. */
static int check_outside(const char *diff_folder, const char *folder, struct arena *arena, struct error *err)
{
    const char *outer = path_in(canonical_path(folder, arena), "", arena);
    if (strncmp(path_in(canonical_path(diff_folder, arena), "", arena), outer, strlen(outer)) != 0)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "the diff pictures would lie among those of %s; give them another folder", folder);
}

int golden_compare_folders(const char *expected, const char *actual, const struct golden_request *request,
                           const char *diff_folder, struct arena *arena, struct golden_folders *folders,
                           struct error *err)
{
    struct words names = {0}, ignored = {0};
    if (golden_settings_check(&request->settings, err) ||
        golden_list_folder(expected, arena, &names, &ignored, err) ||
        golden_list_folder(actual, arena, &names, &ignored, err) ||
        (diff_folder && (check_outside(diff_folder, expected, arena, err) ||
                         check_outside(diff_folder, actual, arena, err))))
        return err->code;
    if (!names.count)
        return error_set(err, PARITY_EINVAL, "neither %s nor %s has a PNG, TIFF, EXR or PFM file", expected,
                         actual);
    sort_naturally(&ignored);
    *folders = (struct golden_folders){arena_allocate(arena, names.count * sizeof *folders->files), 0,
                                       ignored.items, ignored.count};
    for (size_t i = 0; i < names.count; i++) {
        if (i > 0 && strcmp(names.items[i - 1], names.items[i]) == 0)
            continue;
        struct golden_file *file = &folders->files[folders->count++];
        file->name = names.items[i];
        compare_file(file, path_in(expected, file->name, arena), path_in(actual, file->name, arena), request,
                     diff_folder, arena);
    }
    return PARITY_OK;
}

void golden_folders_finish(struct golden_folders *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        json_decref(folders->files[i].result);
}
