/* A TIFF opened with libtiff, and what its first page's tags say. Messages name no file. */
#ifndef PARITY_IMAGE_TIFF_FILE_H
#define PARITY_IMAGE_TIFF_FILE_H

#include <tiffio.h>

#include "image/input_file.h"
#include "image/picture.h"

/* It must stay where it was opened. */
struct tiff_file {
    TIFF *library;
    const struct input_file *input;
    uint64_t position;
    bool ran_out;        /* libtiff asked for bytes past the end */
    bool is_strict;      /* a warning counts as an error */
    char complaint[256]; /* libtiff's first error; else "" */

    bool is_float;
    uint16_t bits, samples; /* in a sample, and in a pixel */
    uint16_t colours;       /* the first 1 or 3 samples */
    int alpha;              /* which sample; -1 if none is */
    uint16_t photometric, orientation;
    const char *lossy;

    /* As stored, before the orientation turns them. */
    uint32_t frame_width, frame_height;
    struct window data;

    /* Strips and tiles are both chunks. */
    bool is_tiled, in_planes;
    uint32_t chunk_width, chunk_height;
    size_t row_bytes; /* of a chunk */
};

/* The caller closes the file even after a failure. */
int tiff_open(struct tiff_file *file, const struct input_file *input, struct error *err);
void tiff_close(struct tiff_file *file);

/* Fills in the members from bits on, or says why such a file is not read. */
int tiff_read_tags(struct tiff_file *file, struct error *err);

/* Fails unless the call to libtiff succeeded, and it has had no complaint. */
int tiff_check(const struct tiff_file *file, bool succeeded, struct error *err);

#endif
