#ifndef PARITY_IMAGE_PNG_FILE_H
#define PARITY_IMAGE_PNG_FILE_H

#include "image/canvas.h"
#include "image/raster.h"

/* Gets "" unless the file has one comment, before its pixels. */
struct png_comment {
    char *text;
    size_t capacity;
};

/* The stored values: gamma and colour profiles are ignored. comment may be NULL. Messages name no file. */
int png_decode(const uint8_t *bytes, size_t size, struct raster *raster, const struct png_comment *comment,
               struct error *err);

struct png_options {
    bool small;          /* at some cost in speed */
    const char *comment; /* UTF-8; may be NULL */
};

/* The caller frees *bytes. */
int png_encode(const struct canvas *canvas, struct png_options options, uint8_t **bytes, size_t *size,
               struct error *err);

#endif
