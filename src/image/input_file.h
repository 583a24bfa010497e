/* A picture file, known by its first bytes and never by its name. Messages here name no file. */
#ifndef PARITY_IMAGE_INPUT_FILE_H
#define PARITY_IMAGE_INPUT_FILE_H

#include <stdbool.h>

#include "base/error.h"

enum file_format {
    FORMAT_EXR,
    FORMAT_PFM,
    FORMAT_TIFF,
    FORMAT_PNG,
    FORMAT_OTHER_DISPLAY, /* display-encoded, and never read */
    FORMAT_OTHER,
    FORMAT_UNKNOWN,
};

/* What a name's extension promises, in any letter case. It serves to pick files out, never to read them. */
enum file_format format_of_name(const char *name);

/* Whether files of the format may hold linear light, and so be batches. */
static inline bool format_may_be_linear(enum file_format format)
{
    return format == FORMAT_EXR || format == FORMAT_PFM || format == FORMAT_TIFF;
}

static inline bool format_is_read(enum file_format format)
{
    return format_may_be_linear(format) || format == FORMAT_PNG;
}

struct input_file {
    const char *path;
    int fd;
    size_t size;
    enum file_format format;
    const char *description; /* "a JPEG file" */
    uint8_t *bytes;          /* after input_file_load */
};

int input_file_open(struct input_file *file, const char *path, struct error *err);
int input_file_load(struct input_file *file, struct error *err);
void input_file_close(struct input_file *file);

#endif
