#include "image/exr.h"
#include "image/input_file.h"
#include "image/pfm.h"
#include "image/picture.h"
#include "image/tiff.h"

static int display_encoded(const char *what, const char *advice, struct error *err)
{
    return error_set(
        err, PARITY_EFORMAT,
        "it is %s, which is display-encoded: read as linear light it would be far too bright. %s", what,
        advice);
}

static int read_linear_exr(const struct input_file *file, const struct layer_request *request,
                           struct picture *picture, struct error *err)
{
    int code = exr_read(file, request, picture, err);
    if (code || picture->colour.kind != COLOUR_ENCODED)
        return code;
    return display_encoded(picture->colour.id, "Save batches in a linear colour space", err);
}

static int decode(struct input_file *file, const struct layer_request *request, struct picture *picture,
                  struct error *err)
{
    switch (file->format) {
    case FORMAT_EXR:
        return read_linear_exr(file, request, picture, err);
    case FORMAT_PFM:
        if (request->count > 1)
            return error_set(err, PARITY_EINVAL, "it is a PFM, which has one picture and no layers");
        return input_file_load(file, err) ? err->code : pfm_decode(file->bytes, file->size, picture, err);
    case FORMAT_TIFF:
        return tiff_holds_integers(file)
                   ? display_encoded("an integer TIFF file", "Save batches as " BATCH_FORMATS, err)
                   : tiff_read_floats(file, request, picture, err);
    case FORMAT_PNG:
    case FORMAT_OTHER_DISPLAY:
        return display_encoded(file->description, "Save batches as " BATCH_FORMATS, err);
    default:
        return error_set(err, PARITY_EFORMAT, "it is %s; batches must be " BATCH_FORMATS, file->description);
    }
}

int picture_read(const char *path, const struct layer_request *request, struct picture *picture,
                 struct error *err)
{
    struct input_file file;
    *picture = (struct picture){0};
    int code = input_file_open(&file, path, err);
    if (!code) {
        code = decode(&file, request, picture, err);
        input_file_close(&file);
    }
    if (!code)
        return PARITY_OK;
    picture_finish(picture);
    return error_prefix(err, "%s", path);
}
