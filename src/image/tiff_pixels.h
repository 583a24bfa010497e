/* Decodes a TIFF's strips or tiles into an upright picture. */
#ifndef PARITY_IMAGE_TIFF_PIXELS_H
#define PARITY_IMAGE_TIFF_PIXELS_H

#include "image/raster.h"
#include "image/tiff_file.h"

/* Where one sample of every pixel goes. */
struct tiff_transfer {
    unsigned sample;
    void *to;               /* for the top left pixel */
    size_t stride;          /* in values, from pixel to pixel */
    const uint16_t *levels; /* what each stored integer becomes; NULL for floats */
};

/* The upright picture's size and windows, with no pixels. */
struct picture tiff_metadata(const struct tiff_file *file);

/* Pixels that the file has no data for are left as they are. */
int tiff_read_pixels(struct tiff_file *file, const struct tiff_transfer *transfers, size_t count,
                     enum sample_type type, struct error *err);

#endif
