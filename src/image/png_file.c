/* libpng reports an error by a long jump. So each piece of work is a function under one setjmp, and what must
 * be freed belongs to its caller. */
#include "image/png_file.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/pages.h"
#include "base/util.h"

/* A deflate stream never expands by more than this. */
#define DEFLATE_MAX_RATIO 1032
#define READ_BUFFER_BYTES 65536
#define QUICK_COMPRESSION 2
#define THOROUGH_COMPRESSION 5
#define COMMENT_KEYWORD "Comment"

struct source {
    const uint8_t *bytes;
    size_t left;
};

static _Noreturn void fail(png_structp png, const char *what, const char *cause)
{
    struct error *err = png_get_error_ptr(png);
    /* When it is zlib that finds no memory, libpng may report a bad stream. */
    if (errno == ENOMEM)
        (void)error_no_memory(err);
    else
        error_format(err, PARITY_EFORMAT, "%s (%s)", what, cause);
    png_longjmp(png, 1);
}

static void fail_to_decode(png_structp png, const char *cause)
{
    fail(png, "the PNG is truncated or damaged", cause);
}

static void fail_to_encode(png_structp png, const char *cause)
{
    fail(png, "cannot encode a PNG", cause);
}

static void ignore_warning(png_structp png, const char *text)
{
    (void)png, (void)text;
}

static void read_bytes(png_structp png, png_bytep into, size_t count)
{
    struct source *source = png_get_io_ptr(png);
    if (count > source->left)
        png_error(png, "it ends early");
    memcpy(into, source->bytes, count);
    source->bytes += count;
    source->left -= count;
}

static int read_pixels(png_structp png, png_infop info, size_t file_size, struct raster *raster,
                       struct error *err)
{
    uint32_t width = png_get_image_width(png, info), height = png_get_image_height(png, info);
    unsigned bits = png_get_bit_depth(png, info);
    if (check_picture_size(width, height, err))
        return err->code;
    if ((uint64_t)width * height * bits / 8 / DEFLATE_MAX_RATIO > file_size)
        return error_set(err, PARITY_EFORMAT,
                         "the PNG is truncated or damaged: %zu bytes cannot hold %ux%u pixels", file_size,
                         width, height);
    png_set_expand(png);
    png_set_gray_to_rgb(png);
    if (bits == 16) {
        png_set_add_alpha(png, UINT16_MAX, PNG_FILLER_AFTER);
        png_set_swap(png);
    }
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    *raster =
        (struct raster){width, height, png_get_channels(png, info), bits == 16 ? SAMPLE_U16 : SAMPLE_U8};
    raster->metadata = (struct picture){width, height, .data = {0, 0, width, height}};
    raster->samples = pages_allocate(raster_bytes(raster));
    if (!raster->samples)
        return error_no_memory(err);
    while (passes--)
        for (size_t y = 0; y < height; y++)
            png_read_row(png, (uint8_t *)raster->samples + y * width * raster_pixel_bytes(raster), NULL);
    png_read_end(png, NULL); /* which verifies the last pixels' checksum */
    return PARITY_OK;
}

static int decode(png_structp png, png_infop info, struct source *source, struct raster *raster,
                  const struct png_comment *comment, struct error *err)
{
    size_t file_size = source->left;
    if (setjmp(png_jmpbuf(png)))
        return err->code;
    png_set_read_fn(png, source, read_bytes);
    png_set_compression_buffer_size(png, READ_BUFFER_BYTES);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours have the better message */
    /* Of the chunks that are not pixels, only the palette and transparency are read, so none is inflated. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    if (comment)
        png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "iTXt", 1);
    png_read_info(png, info);

    png_textp text;
    if (comment) {
        bool found = png_get_text(png, info, &text, NULL) == 1 && strcmp(text->key, COMMENT_KEYWORD) == 0;
        copy_text(comment->text, comment->capacity, found ? text->text : "");
    }
    return read_pixels(png, info, file_size, raster, err);
}

int png_decode(const uint8_t *bytes, size_t size, struct raster *raster, const struct png_comment *comment,
               struct error *err)
{
    *raster = (struct raster){0};
    errno = 0;
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, fail_to_decode, ignore_warning);
    png_infop info = png_create_info_struct(png);
    int code =
        info ? decode(png, info, &(struct source){bytes, size}, raster, comment, err) : error_no_memory(err);
    png_destroy_read_struct(&png, &info, NULL);
    if (code)
        raster_finish(raster);
    return code;
}

static int encode(png_structp png, png_infop info, const struct canvas *canvas,
                  const struct png_options *options, struct error *err)
{
    if (setjmp(png_jmpbuf(png)))
        return err->code;
    png_set_compression_level(png, options->small ? THOROUGH_COMPRESSION : QUICK_COMPRESSION);
    png_set_filter(png, PNG_FILTER_TYPE_BASE, options->small ? PNG_ALL_FILTERS : PNG_FILTER_UP);
    png_set_IHDR(png, info, canvas->width, canvas->height, 8, PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_BASE, PNG_FILTER_TYPE_BASE);
    if (options->comment)
        png_set_text(png, info,
                     &(png_text){PNG_ITXT_COMPRESSION_NONE, COMMENT_KEYWORD, (char *)options->comment}, 1);
    png_write_info(png, info);
    for (size_t y = 0; y < (size_t)canvas->height; y++)
        png_write_row(png, canvas->rgb + y * canvas->width * 3);
    png_write_end(png, NULL);
    return PARITY_OK;
}

int png_encode(const struct canvas *canvas, struct png_options options, uint8_t **bytes, size_t *size,
               struct error *err)
{
    char *written = NULL;
    FILE *stream = open_memstream(&written, size);
    if (!stream)
        return error_no_memory(err);
    errno = 0;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, err, fail_to_encode, ignore_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    int code = info ? encode(png, info, canvas, &options, err) : error_no_memory(err);
    png_destroy_write_struct(&png, &info);
    if (fclose(stream) || !written)
        code = error_no_memory(err);
    if (code)
        free(written);
    *bytes = code ? NULL : (uint8_t *)written;
    return code;
}
