#include "client/lib/buffers.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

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

int buffer_prepare(struct buffer *buffer, size_t bytes, bool to_share, struct error *err)
{
    if (buffer->bytes >= bytes && !buffer->detached)
        return PARITY_OK;
    buffer_finish(buffer);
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

/* A private mapping of the same file copies each page when it is first written. */
void buffer_detach(struct buffer *buffer)
{
    if (buffer->fd < 0)
        return;
    (void)mmap(buffer->memory, buffer->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, buffer->fd, 0);
    close(buffer->fd);
    *buffer = (struct buffer){.memory = buffer->memory, .bytes = buffer->bytes, .fd = -1, .detached = true};
}
