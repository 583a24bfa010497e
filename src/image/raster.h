/* A PNG, TIFF, EXR or PFM as its file stores it, alpha included: what goldens and masks are made of. */
#ifndef PARITY_IMAGE_RASTER_H
#define PARITY_IMAGE_RASTER_H

#include <stdlib.h>

#include "base/pages.h"
#include "image/picture.h"

/* Each is its own size in bytes. */
enum sample_type {
    SAMPLE_U8 = 1,    /* display-encoded */
    SAMPLE_U16 = 2,   /* display-encoded */
    SAMPLE_FLOAT = 4, /* linear */
};

struct raster {
    uint32_t width, height;
    unsigned channels; /* 3, or 4 with alpha */
    enum sample_type type;
    void *samples;           /* interleaved, top row first */
    struct picture metadata; /* without its pixels */
};

/* layer may be NULL. Messages name the file. raster_finish is safe after a failure too. */
int raster_read(const char *path, const char *layer, struct raster *raster, struct error *err);

static inline size_t raster_pixel_bytes(const struct raster *raster)
{
    return (size_t)raster->channels * raster->type;
}

static inline size_t raster_bytes(const struct raster *raster)
{
    return raster_pixel_bytes(raster) * raster->width * raster->height;
}

static inline void raster_finish(struct raster *raster)
{
    if (raster->type == SAMPLE_FLOAT)
        free(raster->samples);
    else
        pages_free(raster->samples, raster_bytes(raster));
    raster->samples = NULL;
}

/* The stored value, scaled so that white and opaque are 1. Channel 3 is alpha, present or not. */
static inline double raster_value(const struct raster *raster, size_t pixel, unsigned channel)
{
    size_t at = pixel * raster->channels + channel;
    if (channel >= raster->channels)
        return 1;
    if (raster->type == SAMPLE_U8)
        return ((const uint8_t *)raster->samples)[at] / 255.0;
    if (raster->type == SAMPLE_U16)
        return ((const uint16_t *)raster->samples)[at] / 65535.0;
    return ((const float *)raster->samples)[at];
}

#endif
