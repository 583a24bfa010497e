/* A PFM is the words "PF" (RGB) or "Pf" (grey), width, height and scale, then float32 rows from the bottom
 * up. A negative scale means little-endian, and its magnitude multiplies the values. */
#include "image/pfm.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"

#define WORD_BYTES 64

struct cursor {
    const uint8_t *at, *end;
};

struct pfm_header {
    uint64_t width, height;
    size_t channels;
    float scale;
};

static void skip_space_and_comments(struct cursor *text)
{
    bool in_comment = false;
    for (; text->at < text->end; text->at++) {
        in_comment = *text->at == '#' || (in_comment && *text->at != '\n');
        if (!in_comment && !isspace(*text->at))
            return;
    }
}

/* True if there is a word, and white space follows it. */
static bool read_word(struct cursor *text, char word[WORD_BYTES])
{
    size_t length = 0;
    skip_space_and_comments(text);
    while (text->at < text->end && isgraph(*text->at) && length < WORD_BYTES - 1)
        word[length++] = (char)*text->at++;
    word[length] = '\0';
    return text->at < text->end && isspace(*text->at);
}

static bool read_side(struct cursor *text, uint64_t *side)
{
    char word[WORD_BYTES], *rest;
    if (!read_word(text, word) || !isdigit((unsigned char)word[0]))
        return false;
    *side = strtoull(word, &rest, 10);
    return *rest == '\0';
}

/* The pixels follow the end of the scale's line, however that is spelt, or else one white space. */
static void skip_line_end(struct cursor *text)
{
    const uint8_t *at = text->at;
    while (at < text->end && (*at == ' ' || *at == '\r'))
        at++;
    text->at = (at < text->end && *at == '\n' ? at : text->at) + 1;
}

static int read_header(struct cursor *text, struct pfm_header *header, struct error *err)
{
    char kind[WORD_BYTES] = "", scale[WORD_BYTES], *rest;
    if (!read_word(text, kind) || (strcmp(kind, "PF") != 0 && strcmp(kind, "Pf") != 0) ||
        !read_side(text, &header->width) || !read_side(text, &header->height) || !read_word(text, scale))
        return error_set(
            err, PARITY_EFORMAT,
            "the PFM header is truncated or damaged: expected PF or Pf, width, height and scale");
    header->channels = kind[1] == 'F' ? 3 : 1;
    header->scale = strtof(scale, &rest);
    if (*rest != '\0' || !isnormal(header->scale))
        return error_set(err, PARITY_EFORMAT,
                         "the PFM scale is '%s'; expected a non-zero number, such as -1.0", scale);
    skip_line_end(text);
    return check_picture_size(header->width, header->height, err);
}

static int check_length(const struct cursor *data, const struct pfm_header *header, struct error *err)
{
    size_t needed = header->width * header->height * header->channels * sizeof(float);
    size_t present = (size_t)(data->end - data->at);
    bool ends_in_newline = present > needed && present - needed <= 2 && data->end[-1] == '\n';
    if (present == needed || ends_in_newline)
        return PARITY_OK;
    return error_set(err, PARITY_EFORMAT, "%s: a %ux%u PFM needs %zu bytes of pixels, and it has %zu",
                     present < needed ? "the file is truncated"
                                      : "the file is too long (was it written in text mode?)",
                     (unsigned)header->width, (unsigned)header->height, needed, present);
}

static void decode_row(const uint8_t *stored, const struct pfm_header *header, float *rgb)
{
    size_t count = header->width * 3;
    if (header->channels == 3 && header->scale == -1) {
        memcpy(rgb, stored, count * sizeof *rgb);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, stored + (header->channels == 3 ? i : i / 3) * sizeof bits, sizeof bits);
        bits = header->scale > 0 ? __builtin_bswap32(bits) : bits;
        memcpy(&rgb[i], &bits, sizeof bits);
        rgb[i] *= fabsf(header->scale);
    }
}

int pfm_decode(const uint8_t *bytes, size_t size, struct picture *picture, struct error *err)
{
    struct cursor cursor = {bytes, bytes + size};
    struct pfm_header header;
    int code = read_header(&cursor, &header, err);
    if (code || (code = check_length(&cursor, &header, err)))
        return code;
    float *rgb = malloc(header.width * header.height * 3 * sizeof *rgb);
    if (!rgb)
        return error_no_memory(err);
    for (size_t row = 0; row < header.height; row++)
        decode_row(cursor.at + row * header.width * header.channels * sizeof(float), &header,
                   rgb + (header.height - 1 - row) * header.width * 3);
    *picture = (struct picture){.width = header.width,
                                .height = header.height,
                                .values = rgb,
                                .data = {0, 0, header.width, header.height}};
    return PARITY_OK;
}
