#include "image/tiff_pixels.h"

#include <errno.h>

#include "base/util.h"

/* To stand a picture upright: mirror it as it is stored, then swap its rows and columns. */
static const struct turn {
    bool mirror_x, mirror_y, swap;
} turns[] = {
    [ORIENTATION_TOPLEFT] = {false, false, false}, [ORIENTATION_TOPRIGHT] = {true, false, false},
    [ORIENTATION_BOTRIGHT] = {true, true, false},  [ORIENTATION_BOTLEFT] = {false, true, false},
    [ORIENTATION_LEFTTOP] = {false, false, true},  [ORIENTATION_RIGHTTOP] = {false, true, true},
    [ORIENTATION_RIGHTBOT] = {true, true, true},   [ORIENTATION_LEFTBOT] = {true, false, true},
};

struct decoding {
    struct tiff_file *file;
    const struct tiff_transfer *transfers;
    size_t transfer_count;
    enum sample_type type;
    uint8_t *chunk;
};

/* libtiff drops an orientation that is not in the table. */
static struct window upright(const struct tiff_file *file, struct window stored)
{
    struct turn turn = turns[file->orientation];
    int64_t x = turn.mirror_x ? file->frame_width - stored.x - stored.width : stored.x;
    int64_t y = turn.mirror_y ? file->frame_height - stored.y - stored.height : stored.y;
    return turn.swap ? (struct window){y, x, stored.height, stored.width}
                     : (struct window){x, y, stored.width, stored.height};
}

static struct window upright_frame(const struct tiff_file *file)
{
    return upright(file, (struct window){0, 0, file->frame_width, file->frame_height});
}

struct picture tiff_metadata(const struct tiff_file *file)
{
    struct window frame = upright_frame(file);
    return (struct picture){frame.width, frame.height, .lossy = file->lossy,
                            .half = file->is_float && file->bits == 16, .data = upright(file, file->data)};
}

/* Of a stored pixel, among the upright picture's. */
static int64_t upright_index(const struct tiff_file *file, int64_t x, int64_t y)
{
    struct window pixel = upright(file, (struct window){file->data.x + x, file->data.y + y, 1, 1});
    return pixel.y * upright_frame(file).width + pixel.x;
}

/* libtiff gives whole bytes in the machine's order. Other sizes are packed from the highest bit down. */
static inline unsigned integer_at(const void *row, size_t index, unsigned bits)
{
    const uint8_t *bytes = row;
    if (bits == 8 || bits == 16)
        return bits == 8 ? bytes[index] : ((const uint16_t *)row)[index];
    unsigned value = 0;
    for (size_t bit = index * bits; bit < (index + 1) * bits; bit++)
        value = value << 1 | (bytes[bit / 8] >> (7 - bit % 8) & 1);
    return value;
}

/* OpenEXR 2 has no C function for this. The bits move to a float's places, and the product corrects the bias.
 */
static inline float from_half(uint16_t half)
{
    uint32_t magnitude = half & 0x7fffU, not_finite = magnitude >= 0x7c00U ? 0x7f800000U : 0;
    union {
        uint32_t bits;
        float value;
    } moved = {(uint32_t)(half & 0x8000U) << 16 | magnitude << 13 | not_finite};
    return moved.value * 0x1p112F;
}

static inline float float_at(const void *row, size_t index, unsigned bits)
{
    return bits == 32   ? ((const float *)row)[index]
           : bits == 16 ? from_half(((const uint16_t *)row)[index])
                        : (float)((const double *)row)[index];
}

/* Copies count pixels, from (x, y) of the stored picture on. */
static void copy_row(const struct decoding *decoding, struct tiff_transfer transfer, const uint8_t *row,
                     uint32_t x, uint32_t y, int64_t count)
{
    const struct tiff_file *file = decoding->file;
    unsigned bits = file->bits;
    size_t from = file->in_planes ? 0 : transfer.sample, from_step = file->in_planes ? 1 : file->samples;
    int64_t to = upright_index(file, x, y) * (int64_t)transfer.stride;
    int64_t to_step = upright_index(file, x + 1, y) * (int64_t)transfer.stride - to;
    if (decoding->type == SAMPLE_FLOAT)
        for (; count-- > 0; from += from_step, to += to_step)
            ((float *)transfer.to)[to] = float_at(row, from, bits);
    else if (decoding->type == SAMPLE_U16)
        for (; count-- > 0; from += from_step, to += to_step)
            ((uint16_t *)transfer.to)[to] = transfer.levels[integer_at(row, from, bits)];
    else
        for (; count-- > 0; from += from_step, to += to_step)
            ((uint8_t *)transfer.to)[to] = (uint8_t)transfer.levels[integer_at(row, from, bits)];
}

static int read_chunk(const struct decoding *decoding, uint16_t plane, uint32_t left, uint32_t top,
                      struct error *err)
{
    const struct tiff_file *file = decoding->file;
    TIFF *library = file->library;
    uint32_t rows = MIN(file->chunk_height, file->data.height - top);
    tmsize_t bytes = (tmsize_t)(file->row_bytes * (file->is_tiled ? file->chunk_height : rows));
    errno = 0;
    tmsize_t decoded =
        file->is_tiled
            ? TIFFReadEncodedTile(library, TIFFComputeTile(library, left, top, 0, plane), decoding->chunk,
                                  bytes)
            : TIFFReadEncodedStrip(library, TIFFComputeStrip(library, top, plane), decoding->chunk, bytes);
    if (tiff_check(file, decoded == bytes, err))
        return err->code;

    int64_t columns =
        MIN(MIN(left + file->chunk_width, file->data.width), file->frame_width - file->data.x) - left;
    for (uint32_t row = 0; row < rows && file->data.y + top + row < file->frame_height; row++)
        for (size_t i = 0; i < decoding->transfer_count; i++)
            if (!file->in_planes || decoding->transfers[i].sample == plane)
                copy_row(decoding, decoding->transfers[i], decoding->chunk + row * file->row_bytes, left,
                         top + row, columns);
    return PARITY_OK;
}

int tiff_read_pixels(struct tiff_file *file, const struct tiff_transfer *transfers, size_t count,
                     enum sample_type type, struct error *err)
{
    size_t chunk_bytes = file->row_bytes * file->chunk_height;
    struct decoding decoding = {file, transfers, count, type, pages_allocate(chunk_bytes)};
    int code = decoding.chunk ? PARITY_OK : error_no_memory(err);
    /* Of damaged JPEG, PackBits or fax data libtiff only warns, and makes the pixels up. */
    file->complaint[0] = '\0';
    file->is_strict = true;
    for (uint16_t plane = 0; !code && plane < (file->in_planes ? file->samples : 1); plane++)
        for (uint32_t top = 0; !code && top < file->data.height; top += file->chunk_height)
            for (uint32_t left = 0; !code && left < file->data.width; left += file->chunk_width)
                code = read_chunk(&decoding, plane, left, top, err);
    file->is_strict = false;
    pages_free(decoding.chunk, chunk_bytes);
    return code;
}
