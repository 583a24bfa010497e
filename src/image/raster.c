#include "image/raster.h"

#include <stdlib.h>

#include "base/pages.h"
#include "image/exr.h"
#include "image/input_file.h"
#include "image/pfm.h"
#include "image/png.h"

static int decode(struct input_file *file, const char *layer, struct raster *raster, struct error *err)
{
    if (file->format == FORMAT_OTHER_DISPLAY || file->format == FORMAT_OTHER)
        return error_set(err, PARITY_EFORMAT, "it is %s; use PNG, EXR or PFM", file->description);
    if (file->format != FORMAT_EXR && input_file_load(file, err))
        return err->code;
    if (file->format == FORMAT_PNG)
        return png_decode(file->bytes, file->size, raster, err);

    struct picture picture = {0};
    unsigned channels = 3;
    if (file->format == FORMAT_EXR ? exr_read(file, layer, &picture, &channels, err)
                                   : pfm_decode(file->bytes, file->size, &picture, err))
        return err->code;
    *raster = (struct raster){picture.width, picture.height, channels, SAMPLE_FLOAT, picture.values, picture};
    raster->metadata.values = NULL;
    return PARITY_OK;
}

int raster_read(const char *path, const char *layer, struct raster *raster, struct error *err)
{
    struct input_file file;
    *raster = (struct raster){0};
    int code = input_file_open(&file, path, err);
    if (!code) {
        code = decode(&file, layer, raster, err);
        input_file_close(&file);
    }
    return code ? error_prefix(err, "%s", path) : PARITY_OK;
}

void raster_finish(struct raster *raster)
{
    if (raster->type == SAMPLE_FLOAT)
        free(raster->samples);
    else
        pages_free(raster->samples, raster_bytes(raster));
    raster->samples = NULL;
}
