/* A picture file, known by its first bytes and never by its name. Messages here name no file. */
#ifndef PARITY_IMAGE_INPUT_FILE_H
#define PARITY_IMAGE_INPUT_FILE_H

#include "base/error.h"

enum file_format {
    FORMAT_EXR,
    FORMAT_PFM,
    FORMAT_PNG,
    FORMAT_OTHER_DISPLAY, /* display-encoded, and never read */
    FORMAT_OTHER,
};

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
