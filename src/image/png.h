#ifndef PARITY_IMAGE_PNG_H
#define PARITY_IMAGE_PNG_H

#include "image/raster.h"

/* The stored values: gamma and colour profiles are ignored. Messages name no file. */
int png_decode(const uint8_t *bytes, size_t size, struct raster *raster, struct error *err);

/* Both take three bytes a pixel, top row first. The caller frees *bytes; the file is replaced atomically. */
int png_encode(const uint8_t *rgb, uint32_t width, uint32_t height, uint8_t **bytes, size_t *size,
               struct error *err);
int png_write(const char *path, const uint8_t *rgb, uint32_t width, uint32_t height, struct error *err);

#endif
