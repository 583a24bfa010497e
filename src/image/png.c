#include "image/png.h"

#include <errno.h>
#include <spng.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/pages.h"
#include "base/util.h"

/* A deflate stream never expands by more than this. */
#define DEFLATE_MAX_RATIO 1032
/* What text and colour profiles, which are never used, may take beyond the size of the file. */
#define INFLATED_CHUNK_BYTES ((size_t)32 << 20)
#define QUICK_COMPRESSION 2
#define THOROUGH_COMPRESSION 5
#define COMMENT_KEYWORD "Comment"

static int decoding_failed(int status, struct error *err)
{
    /* When it is zlib that finds no memory, spng reports a bad stream. */
    if (status == SPNG_EMEM || errno == ENOMEM)
        return error_no_memory(err);
    return error_set(err, PARITY_EFORMAT, "the PNG is truncated or damaged (%s)", spng_strerror(status));
}

static int decode(spng_ctx *decoder, const uint8_t *bytes, size_t size, struct raster *raster,
                  struct error *err)
{
    struct spng_ihdr header;
    struct spng_trns transparency;
    size_t chunk_limit = MIN(size + INFLATED_CHUNK_BYTES, INT32_MAX);
    spng_set_chunk_limits(decoder, chunk_limit, chunk_limit);
    errno = 0;
    int status = spng_set_png_buffer(decoder, bytes, size);
    if (status || (status = spng_get_ihdr(decoder, &header)))
        return decoding_failed(status, err);
    if (check_picture_size(header.width, header.height, err))
        return err->code;
    if ((uint64_t)header.width * header.height * header.bit_depth / 8 / DEFLATE_MAX_RATIO > size)
        return error_set(err, PARITY_EFORMAT,
                         "the PNG is truncated or damaged: %zu bytes cannot hold %ux%u pixels", size,
                         header.width, header.height);
    status = spng_get_trns(decoder, &transparency);
    if (status && status != SPNG_ECHUNKAVAIL)
        return decoding_failed(status, err);

    bool wide = header.bit_depth == 16;
    bool alpha = wide || status == SPNG_OK || header.color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ||
                 header.color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA;
    *raster = (struct raster){header.width, header.height, alpha ? 4 : 3, wide ? SAMPLE_U16 : SAMPLE_U8};
    raster->metadata =
        (struct picture){header.width, header.height, .data = {0, 0, header.width, header.height}};
    raster->samples = pages_allocate(raster_bytes(raster));
    if (!raster->samples)
        return error_no_memory(err);
    int format = wide ? SPNG_FMT_RGBA16 : alpha ? SPNG_FMT_RGBA8 : SPNG_FMT_RGB8;
    status = spng_decode_image(decoder, raster->samples, raster_bytes(raster), format, SPNG_DECODE_TRNS);
    /* The last pixels' checksum is verified only on reading past them. */
    if (status || (status = spng_decode_chunks(decoder))) {
        raster_finish(raster);
        return decoding_failed(status, err);
    }
    return PARITY_OK;
}

int png_decode(const uint8_t *bytes, size_t size, struct raster *raster, struct error *err)
{
    spng_ctx *decoder = spng_ctx_new(0);
    int code = decoder ? decode(decoder, bytes, size, raster, err) : error_no_memory(err);
    spng_ctx_free(decoder);
    return code;
}

void png_comment(const uint8_t *bytes, size_t size, char *comment, size_t capacity)
{
    spng_ctx *decoder = spng_ctx_new(0);
    struct spng_text text;
    bool found = decoder && !spng_set_png_buffer(decoder, bytes, size) &&
                 !spng_get_text(decoder, &text, &(uint32_t){1}) && strcmp(text.keyword, COMMENT_KEYWORD) == 0;
    copy_text(comment, capacity, found && text.text ? text.text : "");
    spng_ctx_free(decoder);
}

int png_encode(const struct canvas *canvas, struct png_options options, uint8_t **bytes, size_t *size,
               struct error *err)
{
    struct spng_ihdr header = {canvas->width, canvas->height, 8, SPNG_COLOR_TYPE_TRUECOLOR};
    spng_ctx *encoder = spng_ctx_new(SPNG_CTX_ENCODER);
    if (!encoder)
        return error_no_memory(err);
    spng_set_option(encoder, SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_option(encoder, SPNG_IMG_COMPRESSION_LEVEL,
                    options.small ? THOROUGH_COMPRESSION : QUICK_COMPRESSION);
    spng_set_option(encoder, SPNG_FILTER_CHOICE,
                    options.small ? SPNG_FILTER_CHOICE_ALL : SPNG_FILTER_CHOICE_UP);
    struct spng_text text = {
        COMMENT_KEYWORD,         SPNG_ITXT,          options.comment ? strlen(options.comment) : 0,
        (char *)options.comment, .language_tag = "", .translated_keyword = ""};
    int status = spng_set_ihdr(encoder, &header);
    if (!status && options.comment)
        status = spng_set_text(encoder, &text, 1);
    if (!status)
        status = spng_encode_image(encoder, canvas->rgb, (size_t)canvas->width * canvas->height * 3,
                                   SPNG_FMT_PNG, SPNG_ENCODE_FINALIZE);
    if (!status)
        *bytes = spng_get_png_buffer(encoder, size, &status);
    spng_ctx_free(encoder);
    if (status == SPNG_EMEM || status == SPNG_EZLIB_INIT)
        return error_no_memory(err);
    return status ? error_set(err, PARITY_EFORMAT, "cannot encode a PNG: %s", spng_strerror(status))
                  : PARITY_OK;
}
