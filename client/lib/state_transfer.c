/* State files travel through the socket, so the daemon never opens a client's path and may be on another
 * host. The library does not look inside them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "client/lib/client.h"

#define CHUNK_BYTES ((size_t)32 << 10) /* on the stack of a renderer's thread */
#define NEWEST_STATE_FORMAT 2

struct transfer {
    struct request request;
    int fd;
    bool written; /* a second try cannot take that back */
};

static int save(struct session *session, void *context, struct error *err)
{
    struct transfer *transfer = context;
    struct reply reply = {0};
    if (transfer->written)
        return error_set(err, PARITY_ECONNECT, "lost the connection to parityd while saving '%s'",
                         transfer->request.job);
    if (session_request(session, &transfer->request, NULL, reply_record(&reply, OP_SAVE), err))
        return err->code;
    char chunk[CHUNK_BYTES];
    for (uint64_t left = session->link.reader.prefix.payload_bytes, part; left > 0; left -= part) {
        part = MIN(left, sizeof chunk);
        if (link_receive_bytes(&session->link, chunk, part, err))
            return err->code;
        transfer->written = true;
        if (write_all(transfer->fd, chunk, part, err)) {
            link_close(&session->link);
            return error_prefix(err, "cannot save '%s'", transfer->request.job);
        }
    }
    return PARITY_OK;
}

int parity_save_fd(parity_client *client, const char *job, int fd)
{
    struct error *err = thread_error();
    struct transfer transfer = {.fd = fd};
    if (job_request(&transfer.request, OP_SAVE, job, err))
        return err->code;
    transfer.request.format = NEWEST_STATE_FORMAT;
    return client_run(client, save, &transfer);
}

int parity_save(parity_client *client, const char *job, const char *path)
{
    struct error *err = thread_error();
    struct atomic_file file;
    if (!path)
        return error_set(err, PARITY_EINVAL, "the path is NULL");
    if (atomic_file_open(&file, path, err))
        return err->code;
    int code = parity_save_fd(client, job, file.fd);
    if (code == PARITY_OK)
        return atomic_file_commit(&file, err);
    atomic_file_abandon(&file);
    return code;
}

static int send_file(struct link *link, int fd, uint64_t bytes, struct error *err)
{
    char chunk[CHUNK_BYTES];
    for (uint64_t at = 0; at < bytes;) {
        ssize_t got = pread(fd, chunk, MIN(bytes - at, sizeof chunk), (off_t)at);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0) {
            error_format(err, PARITY_EIO, "cannot read the state file: %s",
                         got < 0 ? strerror(errno) : "it shrank");
            link_close(link);
            return PARITY_EIO;
        }
        if (link_send_bytes(link, chunk, (size_t)got, err))
            return err->code;
        at += (uint64_t)got;
    }
    return PARITY_OK;
}

static int load(struct session *session, void *context, struct error *err)
{
    const struct transfer *transfer = context;
    struct reply reply = {0};
    struct stat status;
    if (fstat(transfer->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_set(err, PARITY_EIO, "the state file is not a regular file");
    struct cargo cargo = {.later_bytes = (uint64_t)status.st_size};
    if (session_drain(session, 0, err) || link_send(&session->link, &transfer->request, &cargo, err) ||
        send_file(&session->link, transfer->fd, cargo.later_bytes, err) ||
        link_receive(&session->link, 0, reply_record(&reply, OP_LOAD), err))
        return err->code;
    struct stream *stream = session_find(session, transfer->request.job);
    if (stream)
        stream_note_replacement(stream);
    return PARITY_OK;
}

int parity_load_fd(parity_client *client, const char *job, int fd, unsigned flags)
{
    struct error *err = thread_error();
    struct transfer transfer = {.fd = fd};
    if (flags & ~(PARITY_LOAD_REPLACE | PARITY_LOAD_TEMPORARY))
        return error_set(err, PARITY_EINVAL, "unknown flags for loading: %#x", flags);
    if (job_request(&transfer.request, OP_LOAD, job, err))
        return err->code;
    transfer.request.replace = (flags & PARITY_LOAD_REPLACE) != 0;
    transfer.request.temporary = (flags & PARITY_LOAD_TEMPORARY) != 0;
    return client_run(client, load, &transfer);
}

int parity_load(parity_client *client, const char *job, const char *path, unsigned flags)
{
    struct error *err = thread_error();
    if (!path)
        return error_set(err, PARITY_EINVAL, "the path is NULL");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_set(err, PARITY_EIO, "cannot open %s: %s", path, strerror(errno));
    int code = parity_load_fd(client, job, fd, flags);
    close(fd);
    return code ? error_prefix(err, "cannot load %s", path) : PARITY_OK;
}
