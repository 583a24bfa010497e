#include "image/raster.h"

#include "image/exr.h"
#include "image/input_file.h"
#include "image/pfm.h"
#include "image/png_file.h"
#include "image/tiff.h"

static int decode(struct input_file *file, const char *layer, struct raster *raster, struct error *err)
{
    if (!format_is_read(file->format))
        return error_set(err, PARITY_EFORMAT, "it is %s; use PNG, TIFF, EXR or PFM", file->description);
    if (file->format == FORMAT_TIFF && tiff_holds_integers(file))
        return tiff_read_integers(file, raster, err);
    if ((file->format == FORMAT_PNG || file->format == FORMAT_PFM) && input_file_load(file, err))
        return err->code;
    if (file->format == FORMAT_PNG)
        return png_decode(file->bytes, file->size, raster, NULL, err);

    struct picture picture = {0};
    struct layer_request request = {&layer, layer != NULL, .as_raster = true};
    if (file->format == FORMAT_EXR    ? exr_read(file, &request, &picture, err)
        : file->format == FORMAT_TIFF ? tiff_read_floats(file, &request, &picture, err)
                                      : pfm_decode(file->bytes, file->size, &picture, err)) {
        picture_finish(&picture);
        return err->code;
    }
    *raster = (struct raster){picture.width, picture.height, 3 + picture.choice.has_alpha,
                              SAMPLE_FLOAT,  picture.values, picture_metadata(&picture)};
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
