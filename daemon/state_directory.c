#include "daemon/state_directory.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/names.h"
#include "store/state.h"

#define LONGEST_FILE_NAME 256

void state_directory_path(const struct server *server, const char *job, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/%s" STATE_SUFFIX, server->config.state_dir, job);
}

static int make_directories(const char *path, struct error *err)
{
    char part[PATH_MAX];
    for (size_t end = 1; end <= strlen(path); end++) {
        if (path[end] != '/' && path[end] != '\0')
            continue;
        copy_text(part, end + 1, path);
        if (mkdir(part, 0700) == 0 && sync_parent_directory(part, err))
            return err->code;
    }
    return PARITY_OK;
}

/* NFS carries a lock between hosts only if it is on a file that is open for writing, and its server's own
 * processes see only fcntl's kind. The directory is locked too, since release 0.1.0 looks only there. */
static int take_lock(struct server *server, struct error *err)
{
    const char *path = server->config.state_dir;
    if (fcntl(server->state_lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
        flock(server->state_fd, LOCK_EX | LOCK_NB) == 0)
        return PARITY_OK;
    if (errno == EAGAIN || errno == EACCES)
        return error_set(err, PARITY_EEXIST,
                         "another parityd is already using the state directory %s, perhaps from another host",
                         path);
    return error_set(err, PARITY_EIO,
                     "cannot lock the state directory %s: %s; give a --state-dir whose file system has locks",
                     path, strerror(errno));
}

int state_directory_open(struct server *server, struct error *err)
{
    const char *path = server->config.state_dir;
    if (!path)
        return PARITY_OK;
    if (strlen(path) >= PATH_MAX - LONGEST_FILE_NAME)
        return error_set(err, PARITY_EINVAL, "the state directory's path is too long");
    if (make_directories(path, err))
        return err->code;
    if ((server->state_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0 || access(path, W_OK) != 0 ||
        (server->state_lock =
             openat(server->state_fd, STATE_LOCK_FILE, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) < 0)
        return error_set(err, PARITY_EIO, "cannot create or write the state directory %s: %s", path,
                         strerror(errno));
    if (take_lock(server, err))
        return err->code;
    /* A daemon killed just after a rename leaves a file that this one would take for durable. */
    if (fsync(server->state_fd) != 0)
        return error_set(err, PARITY_EIO, "cannot sync the state directory %s: %s", path, strerror(errno));
    return PARITY_OK;
}

void state_directory_close(struct server *server)
{
    if (server->state_fd >= 0)
        close(server->state_fd);
    if (server->state_lock >= 0)
        close(server->state_lock);
}

/* Adds what was done to err. If the file cannot be moved, its name must stay taken. */
static bool set_aside_damaged(const char *path, struct error *err)
{
    struct error damage = *err;
    char aside[PATH_MAX + 64], unique[RANDOM_NAME_BYTES];
    bool moved = random_name(unique, err) == PARITY_OK;
    if (moved) {
        snprintf(aside, sizeof aside, "%s.damaged-%.8s", path, unique);
        moved = rename(path, aside) == 0;
    }
    error_format(err, PARITY_EFORMAT, "%s; it %s %s", damage.message,
                 moved ? "was set aside as" : "cannot be set aside:", moved ? aside : strerror(errno));
    if (moved)
        log_line("%s", err->message);
    return moved;
}

/* Memory and workspaces were sized from what the loop knows of the job. */
static bool is_as_expected(const struct accumulator *loaded, const struct job *job)
{
    return loaded->grid.width == job->status.width && loaded->grid.height == job->status.height &&
           loaded->layers->count == job->status.layers &&
           layers_channels(loaded->layers) == job->status.channels &&
           loaded->weights.total == job->status.samples && accumulator_bytes(loaded) <= job->bytes;
}

int state_directory_load(const struct server *server, struct job *job, struct error *err)
{
    char path[PATH_MAX];
    struct accumulator *loaded = NULL;
    state_directory_path(server, job->status.job, path);
    int code = state_read_path(path, &loaded, err);
    job->set_aside = code == PARITY_EFORMAT && set_aside_damaged(path, err);
    if (code)
        return code;
    if (!is_as_expected(loaded, job)) {
        accumulator_destroy(loaded);
        return error_set(err, PARITY_EIO,
                         "%s was replaced while parityd was running; restart parityd to use it", path);
    }
    job->accumulator = loaded;
    return PARITY_OK;
}

int state_directory_find_source(const struct server *server, struct job *job, const char *name,
                                struct source *source, struct error *err)
{
    char path[PATH_MAX];
    struct state_place place;
    state_directory_path(server, job->status.job, path);
    if (state_open(path, &place, err))
        return err->code;
    int code = state_find_source(place, name, source, err) ? error_prefix(err, "%s", path) : PARITY_OK;
    close(place.fd);
    job->set_aside = code == PARITY_EFORMAT && set_aside_damaged(path, err);
    return code;
}

int state_directory_remove(const struct server *server, const char *job, struct error *err)
{
    char path[PATH_MAX];
    state_directory_path(server, job, path);
    if (unlink(path) == 0)
        return sync_parent_directory(path, err);
    return errno == ENOENT ? PARITY_OK
                           : error_set(err, PARITY_EIO, "cannot remove %s: %s", path, strerror(errno));
}

/* A file that is sound but unreadable here stops the start: running without it would let a new job of that
 * name overwrite it. */
static int verify(struct server *server, const char *name, stored_job_callback found, struct error *err)
{
    char path[PATH_MAX];
    struct state_place place;
    struct state_outline outline = {0};
    struct stored_job stored = {0};
    state_directory_path(server, name, path);
    if (state_open(path, &place, err))
        return err->code;
    int code = state_peek(place, &outline, err) ? err->code
                                                : state_scan(place, &stored.status, &stored.identity, err);
    close(place.fd);
    if (code) {
        error_format_prefix(err, "%s", path);
        return code == PARITY_EFORMAT && set_aside_damaged(path, err) ? PARITY_OK : code;
    }

    copy_text(stored.status.job, sizeof stored.status.job, name);
    stored.bytes = outline.memory;
    return found(server, &stored, err);
}

static int visit_entry(struct server *server, const char *file, stored_job_callback found, struct error *err)
{
    char name[LONGEST_FILE_NAME];
    const char *suffix = strrchr(file, '.');
    if (strncmp(file, ATOMIC_FILE_PREFIX, strlen(ATOMIC_FILE_PREFIX)) == 0)
        unlinkat(server->state_fd, file, 0); /* a checkpoint that a crash cut short */
    if (!suffix || strcmp(suffix, STATE_SUFFIX) != 0)
        return PARITY_OK;
    copy_text(name, (size_t)(suffix - file) + 1, file);
    if (check_job_name(name, err) == PARITY_OK)
        return verify(server, name, found, err);
    log_line("ignoring a state file: %s", err->message);
    return PARITY_OK;
}

int state_directory_scan(struct server *server, stored_job_callback found, struct error *err)
{
    const char *path = server->config.state_dir;
    if (!path)
        return PARITY_OK;
    DIR *directory = opendir(path);
    if (!directory)
        return error_set(err, PARITY_EIO, "cannot list %s: %s", path, strerror(errno));
    int code = PARITY_OK;
    for (const struct dirent *entry; !code && (entry = readdir(directory));)
        code = visit_entry(server, entry->d_name, found, err);
    closedir(directory);
    return code;
}
