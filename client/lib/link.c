#include "client/lib/link.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

#define SEND_BUFFER_BYTES (1 << 20) /* the kernel grants what it allows */

void link_close(struct link *link)
{
    int fd = link->fd;
    link->fd = -1; /* first, or a fork in between would close the number again */
    if (fd >= 0)
        close(fd);
}

void link_finish(struct link *link)
{
    link_close(link);
    msgpack_sbuffer_destroy(&link->out);
    object_pool_finish(&link->pool);
    link->out = (msgpack_sbuffer){0};
}

static int timed_out(struct link *link, struct error *err)
{
    link_close(link);
    return error_set(err, PARITY_ETIMEOUT, "parityd at %s did not answer within %g s", link->address.sun_path,
                     link->timeout_ms / 1000.0);
}

static int broken(struct link *link, const char *why, struct error *err)
{
    link_close(link);
    return error_set(err, PARITY_ECONNECT, "lost the connection to parityd at %s: %s", link->address.sun_path,
                     why);
}

int link_open(struct link *link, struct error *err)
{
    link->reader = (struct frame_reader){.map = link->reply_map, .capacity = sizeof link->reply_map};
    link->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (link->fd < 0)
        return error_set(err, PARITY_ECONNECT, "cannot make a socket: %s", strerror(errno));
    /* Bounds connect(), which waits while the daemon's backlog is full. */
    struct timeval timeout = {link->timeout_ms / 1000, link->timeout_ms % 1000 * 1000L};
    setsockopt(link->fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(link->fd, SOL_SOCKET, SO_SNDBUF, &(int){SEND_BUFFER_BYTES}, sizeof(int));
    double deadline = clock_monotonic() + link->timeout_ms / 1000.0;
    while (connect(link->fd, (const struct sockaddr *)&link->address, sizeof link->address) != 0) {
        int cause = errno;
        if (cause == EINTR && clock_monotonic() < deadline)
            continue;
        if (cause == EAGAIN || cause == EINTR)
            return timed_out(link, err);
        link_close(link);
        return error_set(err, PARITY_ECONNECT, "cannot connect to parityd at %s: %s%s",
                         link->address.sun_path, strerror(cause), cause == EACCES ? "" : "; is it running?");
    }
    return PARITY_OK;
}

/* After a call that failed with errno: waits until it is worth trying again. */
static int await(struct link *link, short events, uint32_t extra_ms, struct error *err)
{
    if (errno != EAGAIN && errno != EINTR)
        return broken(link, strerror(errno), err);
    double deadline = clock_monotonic() + ((double)link->timeout_ms + extra_ms) / 1000;
    for (double left; (left = deadline - clock_monotonic()) > 0;) {
        int ready = poll(&(struct pollfd){link->fd, events, 0}, 1, (int)MIN(1000 * left + 1, INT_MAX));
        if (ready > 0)
            return PARITY_OK;
        if (ready < 0 && errno != EINTR)
            return broken(link, strerror(errno), err);
    }
    return timed_out(link, err);
}

static int send_parts(struct link *link, struct iovec *parts, size_t count, const int *fd, struct error *err)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    if (fd) {
        control.header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(sizeof *fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(&control.header), fd, sizeof *fd);
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    while (message.msg_iovlen > 0) {
        ssize_t sent = sendmsg(link->fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0) {
            if (await(link, POLLOUT, 0, err))
                return err->code;
            continue;
        }
        message.msg_control = NULL;
        message.msg_controllen = 0;
        for (; message.msg_iovlen > 0 && (size_t)sent >= message.msg_iov->iov_len; message.msg_iovlen--)
            sent -= (ssize_t)message.msg_iov++->iov_len;
        if (message.msg_iovlen > 0)
            *message.msg_iov = (struct iovec){(char *)message.msg_iov->iov_base + sent,
                                              message.msg_iov->iov_len - (size_t)sent};
    }
    return PARITY_OK;
}

/* An older daemon takes a lone layer of three channels as the plain picture that it fits. */
static const struct layers *layers_to_send(const struct link *link, const struct request *request)
{
    const struct layers *layers = request->layers;
    return layers && link->version < LAYERS_VERSION && layers_are_one_plane(layers) ? NULL : layers;
}

int link_check_version(const struct link *link, const struct request *request, struct error *err)
{
    if (link->version >= PROTOCOL_VERSION || request->op == OP_HELLO)
        return PARITY_OK;
    struct request defaults;
    request_init(&defaults, request->op);
    const char *key = link->version < LAYERS_VERSION && layers_to_send(link, request)
                          ? "layers"
                          : codec_newer_key(request_record(request), &defaults, link->version);
    if (!key)
        return PARITY_OK;
    return error_set(err, PARITY_EVERSION,
                     "parityd at %s is too old for '%s': it speaks protocol %u, not %u; upgrade parityd",
                     link->address.sun_path, key, link->version, PROTOCOL_VERSION);
}

int link_send(struct link *link, const struct request *request, const struct cargo *cargo, struct error *err)
{
    static const struct cargo nothing;
    if (!cargo)
        cargo = &nothing;
    struct record records[] = {request_record(request), layers_record(layers_to_send(link, request))};
    uint64_t payload_bytes = cargo->parts[0].iov_len + cargo->parts[1].iov_len + cargo->later_bytes;
    if (link_check_version(link, request, err) ||
        codec_pack_frame(&link->out, records, COUNT_OF(records), payload_bytes, err))
        return err->code;
    /* A daemon that turns us away may have closed already, with its reason still there to read. */
    if (request->op == OP_HELLO) {
        send(link->fd, link->out.data, link->out.size, MSG_NOSIGNAL | MSG_DONTWAIT);
        return PARITY_OK;
    }
    struct iovec parts[] = {{link->out.data, link->out.size}, cargo->parts[0], cargo->parts[1]};
    return send_parts(link, parts, COUNT_OF(parts), cargo->fd, err);
}

int link_send_bytes(struct link *link, const void *bytes, size_t count, struct error *err)
{
    return send_parts(link, &(struct iovec){(void *)bytes, count}, 1, NULL, err);
}

bool link_has_input(const struct link *link, double seconds)
{
    return link->fd >= 0 && poll(&(struct pollfd){link->fd, POLLIN, 0}, 1, (int)(1000 * MAX(seconds, 0))) > 0;
}

static int receive_some(struct link *link, void *into, size_t *count, uint32_t extra_ms, struct error *err)
{
    ssize_t got;
    while ((got = recv(link->fd, into, *count, MSG_DONTWAIT)) < 0)
        if (await(link, POLLIN, extra_ms, err))
            return err->code;
    *count = (size_t)got;
    return got > 0 ? PARITY_OK : broken(link, "it closed the connection", err);
}

static int receive_map(struct link *link, uint32_t extra_ms, msgpack_object *map, struct error *err)
{
    void *into;
    for (size_t count; (count = frame_reader_space(&link->reader, &into)) > 0;)
        if (receive_some(link, into, &count, extra_ms, err) ||
            frame_reader_advance(&link->reader, count, err))
            return err->code;
    return frame_reader_parse(&link->reader, &link->pool, map, err);
}

int link_receive(struct link *link, uint32_t extra_ms, struct record body, struct error *err)
{
    msgpack_object map;
    struct reply_head head = {0};
    if (receive_map(link, extra_ms, &map, err) ||
        codec_unpack(&map, reply_head_record(&head).fields, &head, err) ||
        (head.ok && codec_unpack(&map, body.fields, (void *)body.object, err))) {
        link_close(link);
        return err->code;
    }
    if (head.ok)
        return PARITY_OK;
    int code = error_from_name(head.error);
    return error_set(err, code, "%s", head.message);
}

int link_receive_bytes(struct link *link, void *bytes, uint64_t count, struct error *err)
{
    char discarded[4096];
    for (uint64_t done = 0; done < count;) {
        size_t part = bytes ? count - done : MIN(count - done, sizeof discarded);
        if (receive_some(link, bytes ? (char *)bytes + done : discarded, &part, 0, err))
            return err->code;
        done += part;
    }
    return PARITY_OK;
}
