/* Preloaded into a program, this spoils one system call in the directory $FAULT_STATE.
 *
 * While the file $FAULT_TRACE exists, each such call is counted and noted there. Number $FAULT_STEP meets
 * $FAULT_KIND: "fail" (ENOSPC), "crash" (SIGKILL, or the signal numbered $FAULT_SIGNAL), "short" (half a
 * write) or "interrupt" (EINTR). With $FAULT_NAMED_ONLY, there are no unnamed files, as on NFS. */
#undef _FORTIFY_SOURCE /* which defines open inline */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static bool kind_is(const char *kind)
{
    return strcmp(setting("FAULT_KIND"), kind) == 0;
}

static bool is_chosen(const char *call, const char *path)
{
    static atomic_long steps;
    const char *state = setting("FAULT_STATE");
    if (strncmp(path, state, strlen(state)) != 0)
        return false;
    int trace = openat(AT_FDCWD, setting("FAULT_TRACE"), O_WRONLY | O_APPEND);
    if (trace < 0)
        return false;
    dprintf(trace, "%s%s\n", call, strcmp(path, state) == 0 ? "-directory" : "");
    close(trace);
    return ++steps == strtol(setting("FAULT_STEP"), NULL, 10);
}

static bool fd_is_chosen(const char *call, int fd)
{
    char link[64], path[PATH_MAX] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && is_chosen(call, path);
}

static int fail(void)
{
    int number = (int)strtol(setting("FAULT_SIGNAL"), NULL, 10);
    if (kind_is("crash"))
        kill(getpid(), number ? number : SIGKILL);
    errno = kind_is("interrupt") ? EINTR : ENOSPC;
    return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    bool unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = unnamed || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (unnamed && *setting("FAULT_NAMED_ONLY")) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return is_chosen("open", path) ? fail() : openat(AT_FDCWD, path, flags, mode);
}

ssize_t write(int fd, const void *bytes, size_t count)
{
    if (!fd_is_chosen("write", fd))
        return syscall(SYS_write, fd, bytes, count);
    ssize_t written = kind_is("interrupt") ? 0 : syscall(SYS_write, fd, bytes, count / 2);
    return kind_is("short") ? written : fail();
}

int fsync(int fd)
{
    return fd_is_chosen("fsync", fd) ? fail() : (int)syscall(SYS_fsync, fd);
}

int linkat(int from_directory, const char *from, int to_directory, const char *to, int flags)
{
    return is_chosen("link", to) ? fail()
                                 : (int)syscall(SYS_linkat, from_directory, from, to_directory, to, flags);
}

int rename(const char *from, const char *to)
{
    return is_chosen("rename", from) ? fail() : renameat(AT_FDCWD, from, AT_FDCWD, to);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
