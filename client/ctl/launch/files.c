#include "client/ctl/launch/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "image/picture.h"

const char *canonical_path(const char *path, struct arena *arena)
{
    if (!path)
        return NULL;
    char resolved[PATH_MAX];
    char *existing = arena_format(arena, "%s%s", path[0] == '/' ? "/" : "./", path);
    const char *whole = arena_format(arena, "%s", existing);
    while (!realpath(existing, resolved)) {
        char *slash = strrchr(existing, '/');
        if (!slash)
            return path;
        *slash = '\0';
    }
    return arena_format(arena, "%s%s", resolved, whole + strlen(existing));
}

bool is_missing(const char *path)
{
    return lstat(path, &(struct stat){0}) != 0 && errno == ENOENT;
}

double changed_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_ctim.tv_sec + 1e-9 * (double)status.st_ctim.tv_nsec
                                    : 0;
}

const char *find_program(const char *name, struct arena *arena)
{
    const char *search = getenv("PATH");
    char *rest = search && !strchr(name, '/') ? arena_format(arena, "%s", search) : NULL;
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *path = arena_format(arena, "%s/%s", folder[0] ? folder : ".", name);
        if (access(path, X_OK) == 0)
            return path;
    }
    return name;
}

int make_parent_folders(const char *path, struct error *err)
{
    char folder[PATH_MAX];
    copy_text(folder, sizeof folder, path);
    for (char *slash = folder; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return error_set(err, PARITY_EIO, "cannot create %s: %s", folder, strerror(errno));
    }
    return PARITY_OK;
}

int check_writable(const char *path, struct error *err)
{
    struct atomic_file file;
    if (make_parent_folders(path, err) || atomic_file_open(&file, path, err))
        return err->code;
    atomic_file_abandon(&file);
    return PARITY_OK;
}

const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && folder[0] ? folder : "/tmp";
}

int make_work_folder(const char *parent, const char *name, struct arena *arena, const char **folder,
                     struct error *err)
{
    char *pattern = arena_format(arena, "%s/%s-XXXXXX", canonical_path(parent, arena), name);
    if (make_parent_folders(pattern, err))
        return err->code;
    if (!(*folder = mkdtemp(pattern)))
        return error_set(err, PARITY_EIO, "cannot create a folder in %s: %s", parent, strerror(errno));
    return PARITY_OK;
}

static int copy_open_file(int from, const char *to, struct error *err)
{
    struct atomic_file file;
    if (make_parent_folders(to, err) || atomic_file_open(&file, to, err))
        return err->code;
    ssize_t sent;
    while ((sent = sendfile(file.fd, from, NULL, INT_MAX)) > 0)
        continue;
    if (sent == 0)
        return atomic_file_commit(&file, err);
    error_format(err, PARITY_EIO, "cannot write %s: %s", to, strerror(errno));
    atomic_file_abandon(&file);
    return err->code;
}

int copy_file(const char *from, const char *to, struct error *err)
{
    int fd = open(from, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, PARITY_EIO, "cannot read %s: %s", from, strerror(errno));
    int code = copy_open_file(fd, to, err);
    close(fd);
    return code;
}

int write_json_file(const char *path, const json_t *record, struct error *err)
{
    char *text = json_dumps(record, JSON_INDENT(2) | JSON_SORT_KEYS);
    if (!text)
        return error_no_memory(err);
    size_t length = strlen(text);
    text[length] = '\n';
    int code = atomic_file_write(path, text, length + 1, err);
    free(text);
    return code;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *folder)
{
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

struct snapshot snapshot_of(char *const *paths, size_t count, struct arena *arena)
{
    struct snapshot snapshot = {arena_allocate(arena, count * sizeof(struct stat))};
    for (size_t i = 0; i < count; i++)
        snapshot.count += stat(paths[i], &snapshot.files[snapshot.count]) == 0;
    return snapshot;
}

struct snapshot snapshot_take(const char *path, struct arena *arena)
{
    struct path_list pictures = {0};
    struct error none_there;
    path_list_add_pictures(&pictures, path, &none_there);
    struct snapshot snapshot = snapshot_of(pictures.paths, pictures.count, arena);
    path_list_finish(&pictures);
    return snapshot;
}

/* By the time of the last change, which `cp -p` cannot set, and with no clock of ours to disagree with. */
bool is_stale(const struct snapshot *before, const char *path)
{
    struct stat now;
    if (stat(path, &now) != 0)
        return false;
    for (const struct stat *then = before->files; then < before->files + before->count; then++)
        if (then->st_dev == now.st_dev && then->st_ino == now.st_ino &&
            then->st_ctim.tv_sec == now.st_ctim.tv_sec && then->st_ctim.tv_nsec == now.st_ctim.tv_nsec)
            return true;
    return false;
}
