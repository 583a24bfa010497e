#include "image/picture.h"

#include <stdlib.h>

#include "image/exr.h"
#include "image/input_file.h"
#include "image/pfm.h"

static int decode(struct input_file *file, const char *layer, struct picture *picture, struct error *err)
{
    switch (file->format) {
    case FORMAT_EXR:
        return exr_read(file->path, layer, picture, NULL, err);
    case FORMAT_PFM:
        return input_file_load(file, err) ? err->code : pfm_decode(file->bytes, file->size, picture, err);
    case FORMAT_PNG:
    case FORMAT_OTHER_DISPLAY:
        return error_set(
            err, PARITY_EFORMAT,
            "it is %s, which is display-encoded: read as linear light it would be far too bright. "
            "Save batches as EXR or PFM",
            file->description);
    default:
        return error_set(err, PARITY_EFORMAT, "it is %s; batches must be EXR or PFM", file->description);
    }
}

int picture_read(const char *path, const char *layer, struct picture *picture, struct error *err)
{
    struct input_file file;
    *picture = (struct picture){0};
    int code = input_file_open(&file, path, err);
    if (!code) {
        code = decode(&file, layer, picture, err);
        input_file_close(&file);
    }
    return code ? error_prefix(err, "%s", path) : PARITY_OK;
}

void picture_finish(struct picture *picture)
{
    free(picture->rgb);
    picture->rgb = NULL;
}
