#include "image/picture.h"

#include <stdlib.h>

#include "base/util.h"
#include "image/exr.h"
#include "image/input_file.h"
#include "image/pfm.h"

static int display_encoded(const char *what, const char *advice, struct error *err)
{
    return error_set(
        err, PARITY_EFORMAT,
        "it is %s, which is display-encoded: read as linear light it would be far too bright. %s", what,
        advice);
}

static int read_linear_exr(const struct input_file *file, const char *layer, struct picture *picture,
                           struct error *err)
{
    int code = exr_read(file, layer, picture, NULL, err);
    if (code || picture->colour.kind != COLOUR_ENCODED)
        return code;
    picture_finish(picture);
    return display_encoded(picture->colour.id, "Save batches in a linear colour space", err);
}

static int decode(struct input_file *file, const char *layer, struct picture *picture, struct error *err)
{
    switch (file->format) {
    case FORMAT_EXR:
        return read_linear_exr(file, layer, picture, err);
    case FORMAT_PFM:
        return input_file_load(file, err) ? err->code : pfm_decode(file->bytes, file->size, picture, err);
    case FORMAT_PNG:
    case FORMAT_OTHER_DISPLAY:
        return display_encoded(file->description, "Save batches as EXR or PFM", err);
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
    free(picture->values);
    picture->values = NULL;
}

static int64_t clamp(int64_t place, uint32_t side)
{
    return MAX(0, MIN(place, side));
}

struct window visible_data(const struct picture *picture)
{
    const struct window *data = &picture->data;
    int64_t x = clamp(data->x, picture->width), y = clamp(data->y, picture->height);
    return (struct window){x, y, (uint32_t)(clamp(data->x + data->width, picture->width) - x),
                           (uint32_t)(clamp(data->y + data->height, picture->height) - y)};
}

static bool windows_differ(struct window a, struct window b)
{
    return a.x != b.x || a.y != b.y || a.width != b.width || a.height != b.height;
}

bool data_windows_differ(const struct picture *a, const struct picture *b)
{
    return windows_differ(visible_data(a), visible_data(b));
}

bool has_overscan(const struct picture *picture)
{
    return windows_differ(picture->data, visible_data(picture));
}

bool is_wholly_judged(const struct picture *picture)
{
    return !picture->choice.left_out.count && !picture->choice.has_smaller_levels &&
           !picture->whole_numbers && !has_overscan(picture);
}
