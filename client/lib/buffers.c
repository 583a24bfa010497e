/* The few buffers that pushes travel in. Each is a sealed memfd, passed to the daemon once and reused: a
 * fresh one for each frame would be slower than the socket. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/util.h"
#include "client/lib/client.h"

#define WORTH_SHARING ((size_t)32 << 10) /* below this, the socket's copy costs next to nothing */

bool sharing_pays(const parity_client *client, size_t bytes)
{
    return bytes >= WORTH_SHARING && !client->options.inline_only && !client->sharing_refused;
}

void buffer_finish(struct buffer *buffer)
{
    if (buffer->memory) {
        munmap(buffer->memory, buffer->bytes);
        if (buffer->fd >= 0)
            close(buffer->fd);
    }
    *buffer = (struct buffer){0};
}

static int sealed_memfd(size_t bytes)
{
    /* Past the limit on file size, growing a memfd would kill the renderer with SIGXFSZ. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < bytes)
        return -1;
    int fd = memfd_create("parity", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd >= 0 &&
        (ftruncate(fd, (off_t)bytes) != 0 || fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int buffer_init(struct buffer *buffer, size_t bytes, bool to_share, struct error *err)
{
    int fd = to_share ? sealed_memfd(bytes) : -1;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_POPULATE | (fd >= 0 ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS), fd, 0);
    if (memory == MAP_FAILED) {
        if (fd >= 0)
            close(fd);
        return error_no_memory(err);
    }
    *buffer = (struct buffer){.memory = memory, .bytes = bytes, .fd = fd};
    return PARITY_OK;
}

static struct buffer *free_buffer(parity_client *client)
{
    for (struct buffer *buffer = client->buffers; buffer < client->buffers + PUSHES_IN_FLIGHT; buffer++)
        if (!buffer->busy && buffer != client->loan)
            return buffer;
    return NULL;
}

int buffer_acquire(parity_client *client, size_t bytes, struct buffer **buffer, struct error *err)
{
    while (!(*buffer = free_buffer(client)))
        if (client_drain(client, client->flight_count - 1, err))
            return err->code;
    if ((*buffer)->bytes >= bytes)
        return PARITY_OK;
    buffer_finish(*buffer);
    return buffer_init(*buffer, bytes, sharing_pays(client, bytes), err);
}

int buffer_share(parity_client *client, struct buffer *buffer, struct error *err)
{
    if (buffer->shared || buffer->fd < 0 || client->sharing_refused)
        return PARITY_OK;
    struct request request;
    struct reply reply = {0};
    request_init(&request, OP_BUFFER);
    request.buffer = buffer - client->buffers;
    if (client_drain(client, 0, err))
        return err->code;
    int code = client_exchange(client, &request, &(struct cargo){.fd = &buffer->fd},
                               reply_record(&reply, OP_BUFFER), err);
    if (client->link.fd < 0)
        return code;
    /* A forwarded socket carries no descriptors. */
    buffer->shared = code == PARITY_OK;
    client->sharing_refused = !buffer->shared;
    return PARITY_OK;
}

struct borrowing {
    size_t bytes;
    float **pixels;
};

static int lend(parity_client *client, void *context, struct error *err)
{
    const struct borrowing *borrowing = context;
    struct buffer *buffer;
    client->loan = NULL;
    if (buffer_acquire(client, borrowing->bytes, &buffer, err))
        return err->code;
    client->loan = buffer;
    *borrowing->pixels = buffer->memory;
    return PARITY_OK;
}

int parity_borrow_frame(parity_client *client, uint32_t width, uint32_t height, float **pixels)
{
    struct error *err = thread_error();
    if (!pixels)
        return error_set(err, PARITY_EINVAL, "the place for the pixels is NULL");
    if (check_picture_size(width, height, err))
        return err->code;
    return client_run(client, lend, &(struct borrowing){3 * sizeof(float) * width * height, pixels});
}
