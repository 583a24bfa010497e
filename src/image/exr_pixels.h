/* Decodes any of an EXR's channels, on several threads. For C++. */
#ifndef PARITY_IMAGE_EXR_PIXELS_H
#define PARITY_IMAGE_EXR_PIXELS_H

#include <vector>

#include "image/exr_library.h"

constexpr int AS_STORED = -1;

/* One channel's way from the file into memory that covers the display window. */
struct Transfer {
    int part;
    const char *channel;
    float *to;
    size_t stride; /* from pixel to pixel */
    /* Or 0 to 2, for the red, green or blue that this luminance channel gives with its chroma. */
    int rebuilt = AS_STORED;
};

/* Leaves the memory alone where the file has no data. */
int exr_read_pixels(const char *path, Imf::MultiPartInputFile &file, const std::vector<Transfer> &transfers,
                    error *err);

#endif
