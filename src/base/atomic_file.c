#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "base/util.h"

static const char *parent_of(const char *path, char storage[PATH_MAX])
{
    copy_text(storage, PATH_MAX, path);
    return dirname(storage);
}

static int cannot_write(const char *path, struct error *err)
{
    return error_set(err, PARITY_EIO, "cannot write %s: %s", path, strerror(errno));
}

int atomic_file_open(struct atomic_file *file, const char *path, struct error *err)
{
    char storage[PATH_MAX], suffix[RANDOM_NAME_BYTES];
    struct stat status;
    if (strlen(path) >= sizeof file->path)
        return error_set(err, PARITY_EINVAL, "the path is too long: %.60s...", path);
    /* Renaming over /dev/null or a pipe would destroy it. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(err, PARITY_EIO, "cannot write %s: it is not a regular file", path);
    if (random_name(suffix, err))
        return err->code;
    copy_text(file->path, sizeof file->path, path);
    snprintf(file->partial, sizeof file->partial, "%s/" ATOMIC_FILE_PREFIX "%s", parent_of(path, storage),
             suffix);
    file->fd = open(file->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->fd < 0 ? cannot_write(path, err) : PARITY_OK;
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
    if (fsync(file->fd) != 0 || rename(file->partial, file->path) != 0) {
        int code = cannot_write(file->path, err);
        atomic_file_abandon(file);
        return code;
    }
    close(file->fd);
    return sync_parent_directory(file->path, err);
}

void atomic_file_abandon(struct atomic_file *file)
{
    close(file->fd);
    unlink(file->partial);
}

int atomic_file_write(const char *path, const void *bytes, size_t count, struct error *err)
{
    struct atomic_file file = {.fd = -1};
    if (atomic_file_open(&file, path, err))
        return err->code;
    if (write_all(file.fd, bytes, count, err)) {
        atomic_file_abandon(&file);
        return error_prefix(err, "cannot write %s", path);
    }
    return atomic_file_commit(&file, err);
}

int write_all(int fd, const void *bytes, size_t count, struct error *err)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = write(fd, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return error_set(err, PARITY_EIO, "%s", strerror(errno));
        done += written > 0 ? (size_t)written : 0;
    }
    return PARITY_OK;
}

int sync_parent_directory(const char *path, struct error *err)
{
    char storage[PATH_MAX];
    int fd = open(parent_of(path, storage), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int code = fd < 0 || fsync(fd) != 0 ? cannot_write(path, err) : PARITY_OK;
    if (fd >= 0)
        close(fd);
    return code;
}
