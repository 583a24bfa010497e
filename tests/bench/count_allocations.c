/* Preloaded, counts a process's heap allocations and new mappings into the first 8 bytes of the file named
 * by $PARITY_ALLOCATION_COUNTER. It relies on glibc's own names for its allocator. */
#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *glibc_malloc(size_t bytes) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t bytes) __asm__("__libc_calloc");
void *glibc_realloc(void *memory, size_t bytes) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t bytes) __asm__("__libc_memalign");

static atomic_uint_fast64_t early, *counter = &early;

__attribute__((constructor)) static void open_counter(void)
{
    const char *path = getenv("PARITY_ALLOCATION_COUNTER");
    void *memory =
        path ? mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED, open(path, O_RDWR), 0)
             : MAP_FAILED;
    if (memory == MAP_FAILED)
        abort();
    counter = memory;
}

void *malloc(size_t size)
{
    ++*counter;
    return glibc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    ++*counter;
    return glibc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    ++*counter;
    return glibc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    ++*counter;
    return glibc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return !(*memptr = aligned_alloc(alignment, size));
}

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
    ++*counter;
    union {
        long number;
        void *address;
    } mapped = {syscall(SYS_mmap, addr, len, prot, flags, fd, offset)};
    return mapped.address;
}
