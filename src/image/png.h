#ifndef PARITY_IMAGE_PNG_H
#define PARITY_IMAGE_PNG_H

#include "image/canvas.h"
#include "image/raster.h"

/* The stored values: gamma and colour profiles are ignored. Messages name no file. */
int png_decode(const uint8_t *bytes, size_t size, struct raster *raster, struct error *err);

/* "" unless the file has one comment and no other text. */
void png_comment(const uint8_t *bytes, size_t size, char *comment, size_t capacity);

struct png_options {
    bool small;          /* at some cost in speed */
    const char *comment; /* UTF-8; may be NULL */
};

/* The caller frees *bytes. */
int png_encode(const struct canvas *canvas, struct png_options options, uint8_t **bytes, size_t *size,
               struct error *err);

#endif
