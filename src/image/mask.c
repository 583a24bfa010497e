#include <stdlib.h>

#include "image/raster.h"

int mask_read(const char *path, uint8_t **mask, uint32_t *width, uint32_t *height, struct error *err)
{
    struct raster raster;
    if (raster_read(path, NULL, &raster, err))
        return err->code;
    size_t pixels = (size_t)raster.width * raster.height;
    *width = raster.width;
    *height = raster.height;
    *mask = malloc(pixels);
    /* Soft edges go to whichever they are nearer. */
    for (size_t i = 0; *mask && i < pixels; i++) {
        double grey =
            (raster_value(&raster, i, 0) + raster_value(&raster, i, 1) + raster_value(&raster, i, 2)) / 3;
        (*mask)[i] = grey >= 0.5 && raster_value(&raster, i, 3) >= 0.5;
    }
    raster_finish(&raster);
    return *mask ? PARITY_OK : error_no_memory(err);
}
