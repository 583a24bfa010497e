#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "base/util.h"

#define PROC_PATH_BYTES 32

static const char *parent_of(const char *path, char storage[PATH_MAX])
{
    copy_text(storage, PATH_MAX, path);
    return dirname(storage);
}

static int cannot_write(const char *path, struct error *err)
{
    return error_set(err, PARITY_EIO, "cannot write %s: %s", path, strerror(errno));
}

/* The only name by which a file that has none can be linked. */
static const char *proc_path(int fd, char storage[PROC_PATH_BYTES])
{
    snprintf(storage, PROC_PATH_BYTES, "/proc/self/fd/%d", fd);
    return storage;
}

/* Fails with EOPNOTSUPP where the file system has no such files, as on NFS, or where /proc is missing. */
static int open_unnamed(const char *directory)
{
    char storage[PROC_PATH_BYTES];
    int fd = open(directory, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (fd < 0 || access(proc_path(fd, storage), F_OK) == 0)
        return fd;
    close(fd);
    errno = EOPNOTSUPP;
    return -1;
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
    const char *directory = parent_of(path, storage);
    snprintf(file->partial, sizeof file->partial, "%s/" ATOMIC_FILE_PREFIX "%s", directory, suffix);
    file->fd = open_unnamed(directory);
    file->unnamed = file->fd >= 0;
    if (!file->unnamed && errno == EOPNOTSUPP)
        file->fd = open(file->partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file->fd < 0 ? cannot_write(path, err) : PARITY_OK;
}

static bool link_as(const struct atomic_file *file, const char *path)
{
    char storage[PROC_PATH_BYTES];
    return linkat(AT_FDCWD, proc_path(file->fd, storage), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

/* A link replaces nothing, so replacing takes two steps, and no signal should come between them. */
static bool give_name(const struct atomic_file *file)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool named = link_as(file, file->path) ||
                 (errno == EEXIST && link_as(file, file->partial) && rename(file->partial, file->path) == 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    /* A file system need not keep what was synced while the file had no name. */
    return named && fsync(file->fd) == 0;
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
    if (fsync(file->fd) != 0 || !(file->unnamed ? give_name(file) : rename(file->partial, file->path) == 0)) {
        int code = cannot_write(file->path, err);
        atomic_file_abandon(file);
        return code;
    }
    close(file->fd);
    return sync_parent_directory(file->path, err);
}

void atomic_file_abandon(struct atomic_file *file)
{
    unlink(file->partial);
    close(file->fd);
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

/* Returns 0 or an errno. */
static int write_fully(int fd, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = write(fd, bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}

/* A write past the limit on file size, or to a closed pipe, also sends its thread a fatal signal. That is
 * held back and then taken, since libparity may not change how its host handles signals. */
int write_all(int fd, const void *bytes, size_t count, struct error *err)
{
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGXFSZ);
    sigaddset(&held, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    int failure = write_fully(fd, bytes, count);
    if (failure == EFBIG || failure == EPIPE) {
        sigdelset(&held, failure == EFBIG ? SIGPIPE : SIGXFSZ);
        sigtimedwait(&held, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? error_set(err, PARITY_EIO, "%s%s", strerror(failure),
                               failure == EFBIG ? "; is file size limited, as by 'ulimit -f'?" : "")
                   : PARITY_OK;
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
