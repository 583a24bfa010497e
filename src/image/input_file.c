#include "image/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/pages.h"
#include "base/util.h"

static const struct signature {
    const char *start;
    size_t length;
    enum file_format format;
    const char *description;
} signatures[] = {
    {"\x76\x2f\x31\x01", 4, FORMAT_EXR, "an EXR file"},
    {"PF", 2, FORMAT_PFM, "a PFM file"},
    {"Pf", 2, FORMAT_PFM, "a PFM file"},
    {"\x89PNG", 4, FORMAT_PNG, "a PNG file"},
    {"\xff\xd8\xff", 3, FORMAT_OTHER_DISPLAY, "a JPEG file"},
    {"II*\0", 4, FORMAT_TIFF, "a TIFF file"},
    {"MM\0*", 4, FORMAT_TIFF, "a TIFF file"},
    {"II+\0", 4, FORMAT_TIFF, "a TIFF file"},
    {"MM\0+", 4, FORMAT_TIFF, "a TIFF file"},
    {"P3", 2, FORMAT_OTHER_DISPLAY, "a PPM file"},
    {"P6", 2, FORMAT_OTHER_DISPLAY, "a PPM file"},
    {"#?R", 3, FORMAT_OTHER, "a Radiance HDR file"},
    {"version https://git-lfs", 23, FORMAT_OTHER, "a Git LFS pointer (run 'git lfs pull')"},
    {"", 0, FORMAT_UNKNOWN, "in an unknown format"},
};

static const struct extension {
    const char *text;
    enum file_format format;
} extensions[] = {
    {".exr", FORMAT_EXR},
    {".pfm", FORMAT_PFM},
    {".tif", FORMAT_TIFF},
    {".tiff", FORMAT_TIFF},
    {".png", FORMAT_PNG},
    {".jpg", FORMAT_OTHER_DISPLAY},
    {".jpeg", FORMAT_OTHER_DISPLAY},
    {".hdr", FORMAT_OTHER},
};

enum file_format format_of_name(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (strcasecmp(dot, extensions[i].text) == 0)
            return extensions[i].format;
    return FORMAT_UNKNOWN;
}

static int system_failure(struct error *err)
{
    return error_set(err, PARITY_EIO, "%s", strerror(errno));
}

static int identify(struct input_file *file, struct error *err)
{
    struct stat status;
    char start[32] = "";
    if (fstat(file->fd, &status) != 0)
        return system_failure(err);
    if (!S_ISREG(status.st_mode))
        return error_set(err, PARITY_EIO, "it is %s, not a picture file",
                         S_ISDIR(status.st_mode) ? "a folder" : "a pipe or device");
    if (status.st_size == 0)
        return error_set(err, PARITY_EFORMAT, "the file is empty; has the renderer finished writing it?");
    if (pread(file->fd, start, sizeof start, 0) < 0)
        return system_failure(err);

    const struct signature *known = signatures;
    while (memcmp(start, known->start, known->length) != 0)
        known++;
    file->size = (size_t)status.st_size;
    file->format = known->format;
    file->description = known->description;
    return PARITY_OK;
}

int input_file_open(struct input_file *file, const char *path, struct error *err)
{
    /* Without O_NONBLOCK, opening a pipe would wait for a writer. */
    *file = (struct input_file){.path = path, .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file->fd < 0)
        return system_failure(err);
    int code = identify(file, err);
    if (code)
        close(file->fd);
    return code;
}

/* Read, not mapped: a renderer that truncated the file meanwhile would raise SIGBUS. */
int input_file_load(struct input_file *file, struct error *err)
{
    file->bytes = pages_allocate(file->size);
    if (!file->bytes)
        return error_no_memory(err);
    for (size_t done = 0; done < file->size;) {
        ssize_t count = read(file->fd, file->bytes + done, file->size - done);
        if (count < 0)
            return system_failure(err);
        if (count == 0)
            return error_set(err, PARITY_EIO, "the file shrank while it was being read");
        done += (size_t)count;
    }
    return PARITY_OK;
}

void input_file_close(struct input_file *file)
{
    pages_free(file->bytes, file->size);
    close(file->fd);
}
