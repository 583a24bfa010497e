#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "harness.h"
#include "image/canvas.h"
#include "image/font.h"
#include "image/png_file.h"

#define WIDTH 7
#define HEIGHT 300
#define VALUES (WIDTH * HEIGHT * 3)

static const struct colour black = {0, 0, 0}, orange = {255, 128, 1};

START_TEST(an_exported_exr_reads_back_exactly)
{
    static float mean[VALUES], variance[VALUES];
    struct rng rng = {1};
    struct error err;
    for (size_t i = 0; i < COUNT_OF(mean); i++) {
        mean[i] = (float)rng_uniform(&rng);
        variance[i] = (float)rng_uniform(&rng);
    }
    char path[] = P_tmpdir "/parity-image-XXXXXX";
    ck_assert_int_eq(close(mkstemp(path)), 0);
    struct picture written = {WIDTH, HEIGHT, mean, 4096, .exported.variance = variance}, plain, layer;
    struct layer_request variances = {(const char *[]){"variance"}, 1};
    ck_assert_int_eq(picture_write_exr(path, &written, &err), PARITY_OK);
    ck_assert_int_eq(picture_read(path, &(struct layer_request){0}, &plain, &err), PARITY_OK);
    ck_assert_int_eq(picture_read(path, &variances, &layer, &err), PARITY_OK);
    unlink(path);

    ck_assert(plain.width == WIDTH && plain.height == HEIGHT && plain.samples == 4096 && !plain.lossy);
    for (size_t i = 0; i < COUNT_OF(mean); i++)
        ck_assert(plain.values[i] == mean[i] && layer.values[i] == variance[i]);
    picture_finish(&plain);
    picture_finish(&layer);
}
END_TEST

START_TEST(drawing_is_clipped_and_survives_png_encoding)
{
    struct canvas canvas;
    struct raster decoded;
    struct error err;
    uint8_t *bytes;
    size_t size;
    ck_assert_int_eq(canvas_init(&canvas, 3, 2, black, &err), PARITY_OK);
    canvas_fill(&canvas, (struct box){2, -5, 100, 6}, orange);
    canvas_outline(&canvas, (struct box){1, -9, 50, 50}, 4, orange);
    ck_assert_int_eq(png_encode(&canvas, (struct png_options){0}, &bytes, &size, &err), PARITY_OK);
    ck_assert_int_eq(png_decode(bytes, size, &decoded, NULL, &err), PARITY_OK);

    const struct colour expected[] = {orange, black, orange, orange, black, black};
    ck_assert_uint_eq(raster_bytes(&decoded), sizeof expected);
    ck_assert_mem_eq(decoded.samples, expected, sizeof expected);
    raster_finish(&decoded);
    free(bytes);
    canvas_finish(&canvas);
}
END_TEST

START_TEST(glyphs_are_distinct_and_fit_their_cells)
{
    char characters['~' - ' ' + 2] = "\xe9"; /* which stands for all that the font lacks */
    for (int code = '!'; code <= '~'; code++)
        characters[code - ' '] = (char)code;
    for (const char *character = characters; *character; character++) {
        const char *glyph = font_glyph(*character);
        ck_assert_uint_eq((strlen(glyph) + 1) % FONT_ROW_LENGTH, 0);
        ck_assert_uint_lt(strlen(glyph), FONT_ROW_LENGTH * CANVAS_GLYPH_HEIGHT);
        for (const char *other = characters; other < character; other++)
            ck_assert_str_ne(font_glyph(*other), glyph);
    }
    ck_assert_int_eq(canvas_text_width("a/参照.exr", 1), canvas_text_width("a/_.exr", 1));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_exported_exr_reads_back_exactly);
    tcase_add_test(tests, drawing_is_clipped_and_survives_png_encoding);
    tcase_add_test(tests, glyphs_are_distinct_and_fit_their_cells);
}
