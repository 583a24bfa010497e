#include "daemon/listener.h"

#include <grp.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/names.h"
#include "daemon/service.h"
#include "daemon/sockets.h"

#define ACCEPTS_PER_TURN 64

static bool is_answered(const struct sockaddr_un *address)
{
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool answered =
        connect(probe, (const struct sockaddr *)address, sizeof *address) == 0 || errno != ECONNREFUSED;
    close(probe);
    return answered;
}

/* The lock file is never removed: two daemons could then hold locks on two files of that name. */
static int claim_path(struct listener *listener, struct error *err)
{
    const char *path = listener->address.sun_path;
    char lock_path[sizeof listener->address.sun_path + 8];
    snprintf(lock_path, sizeof lock_path, "%s.lock", path);
    listener->lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (listener->lock < 0)
        return error_set(err, PARITY_EIO, "cannot create the socket %s: %s", path,
                         errno == ENOENT ? "its directory does not exist" : strerror(errno));
    if (flock(listener->lock, LOCK_EX | LOCK_NB) != 0)
        return error_set(err, PARITY_EEXIST, "another parityd is already using the socket %s", path);

    struct stat status;
    if (lstat(path, &status) != 0)
        return PARITY_OK;
    if (!S_ISSOCK(status.st_mode))
        return error_set(err, PARITY_EEXIST, "%s exists and is not a socket", path);
    if (is_answered(&listener->address))
        return error_set(err, PARITY_EEXIST, "another program is already using the socket %s", path);
    unlink(path);
    return PARITY_OK;
}

int listener_claim(struct listener *listener, const struct config *config, struct error *err)
{
    if (service_socket(&listener->fd, err))
        return err->code;
    if (listener->fd >= 0) {
        getsockname(listener->fd, (struct sockaddr *)&listener->address,
                    &(socklen_t){sizeof listener->address - 1});
        return PARITY_OK;
    }
    return socket_address(config->socket, true, &listener->address, err) ? err->code
                                                                         : claim_path(listener, err);
}

static int bind_and_listen(struct listener *listener, const char *group_name, struct error *err)
{
    const char *path = listener->address.sun_path;
    const struct group *group = group_name ? getgrnam(group_name) : NULL;
    if (group_name && !group)
        return error_set(err, PARITY_EINVAL, "there is no group named '%s'", group_name);
    listener->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    listener->bound = listener->fd >= 0 && bind(listener->fd, (const struct sockaddr *)&listener->address,
                                                sizeof listener->address) == 0;
    /* Nobody can connect before listen(), so the mode is never too wide. */
    if (!listener->bound || (group && chown(path, (uid_t)-1, group->gr_gid) != 0) ||
        chmod(path, group ? 0660 : 0600) != 0 || listen(listener->fd, SOMAXCONN) != 0)
        return error_set(err, PARITY_EIO, "cannot listen on %s: %s", path, strerror(errno));
    return PARITY_OK;
}

static void on_acceptable(uv_poll_t *poll, int status, int events)
{
    struct server *server = CONTAINER_OF(poll, struct server, listener.poll);
    for (int i = 0; status == 0 && (events & UV_READABLE) && i < ACCEPTS_PER_TURN; i++) {
        int fd = accept4(server->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        if (fd >= 0) {
            connection_accept(server, fd);
        } else if (errno == EAGAIN) {
            return;
        } else if (errno != EINTR && errno != ECONNABORTED) {
            /* Out of descriptors, most likely. Staying readable would spin the loop; the tick resumes. */
            log_line("cannot accept a connection: %s", strerror(errno));
            listener_pause(&server->listener);
            return;
        }
    }
}

int listener_open(struct server *server, struct error *err)
{
    struct listener *listener = &server->listener;
    if (listener->fd < 0 && bind_and_listen(listener, server->config.group, err))
        return err->code;
    int status = uv_poll_init(&server->loop, &listener->poll, listener->fd);
    if (status < 0)
        return error_set(err, PARITY_EIO, "cannot watch the socket: %s", uv_strerror(status));
    listener_resume(listener);
    return PARITY_OK;
}

void listener_pause(struct listener *listener)
{
    uv_poll_stop(&listener->poll);
}

void listener_resume(struct listener *listener)
{
    if (!uv_is_active((uv_handle_t *)&listener->poll))
        uv_poll_start(&listener->poll, UV_READABLE, on_acceptable);
}

void listener_finish(struct listener *listener)
{
    if (listener->bound)
        unlink(listener->address.sun_path);
    if (listener->fd >= 0)
        close(listener->fd);
    if (listener->lock >= 0)
        close(listener->lock);
}
