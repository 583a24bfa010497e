#include "daemon/shared_memory.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Reading past a file's end raises SIGBUS, and so can a hole in huge pages. Only an ordinary memfd that can
 * never shrink is safe. */
static bool is_safe_to_map(int fd)
{
    struct statfs filesystem;
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK) && fstatfs(fd, &filesystem) == 0 &&
           filesystem.f_type == TMPFS_MAGIC;
}

int shared_buffer_map(struct server *server, struct shared_buffer *buffer, int fd, struct error *err)
{
    struct stat status;
    if (fd < 0)
        return error_set(err, PARITY_EPROTOCOL,
                         "no file descriptor came with the buffer; send pixels inline");
    if (!is_safe_to_map(fd) || fstat(fd, &status) != 0 || status.st_size <= 0)
        return error_set(err, PARITY_EINVAL,
                         "a shared buffer must be a non-empty memfd sealed with F_SEAL_SHRINK");
    size_t bytes = (size_t)status.st_size;
    if (bytes > server->config.memory_limit - (server->memory.shared - buffer->bytes))
        return error_set(err, PARITY_ELIMIT,
                         "shared buffers would exceed the memory limit; send pixels inline");
    void *memory = mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return error_set(err, PARITY_ENOMEM, "cannot map the shared buffer: %s", strerror(errno));
    shared_buffer_unmap(server, buffer);
    *buffer = (struct shared_buffer){memory, bytes};
    server->memory.shared += bytes;
    return PARITY_OK;
}

void shared_buffer_unmap(struct server *server, struct shared_buffer *buffer)
{
    if (buffer->memory)
        munmap((void *)buffer->memory, buffer->bytes);
    server->memory.shared -= buffer->bytes;
    *buffer = (struct shared_buffer){0};
}
