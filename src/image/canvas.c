#include "image/canvas.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "image/font.h"

struct colour colour_along(const struct colour *stops, size_t count, double share)
{
    size_t spans = count - 1;
    double place = fmax(0, fmin(share, 1)) * (double)spans;
    size_t first = MIN((size_t)place, spans - 1);
    struct colour a = stops[first], b = stops[first + 1];
    double t = place - (double)first;
    return (struct colour){(uint8_t)lround(a.red + t * (b.red - a.red)),
                           (uint8_t)lround(a.green + t * (b.green - a.green)),
                           (uint8_t)lround(a.blue + t * (b.blue - a.blue))};
}

int canvas_init(struct canvas *canvas, int width, int height, struct colour background, struct error *err)
{
    *canvas = (struct canvas){width, height, malloc((size_t)width * height * 3)};
    if (!canvas->rgb)
        return error_no_memory(err);
    canvas_fill(canvas, (struct box){0, 0, width, height}, background);
    return PARITY_OK;
}

void canvas_finish(struct canvas *canvas)
{
    free(canvas->rgb);
    canvas->rgb = NULL;
}

void canvas_fill(struct canvas *canvas, struct box box, struct colour colour)
{
    int right = MIN(box.x + box.width, canvas->width), bottom = MIN(box.y + box.height, canvas->height);
    for (int y = MAX(box.y, 0); y < bottom; y++) {
        for (int x = MAX(box.x, 0); x < right; x++) {
            uint8_t *pixel = canvas->rgb + ((size_t)y * canvas->width + x) * 3;
            pixel[0] = colour.red;
            pixel[1] = colour.green;
            pixel[2] = colour.blue;
        }
    }
}

void canvas_outline(struct canvas *canvas, struct box box, int thickness, struct colour colour)
{
    int left = box.x - thickness, across = box.width + 2 * thickness;
    canvas_fill(canvas, (struct box){left, box.y - thickness, across, thickness}, colour);
    canvas_fill(canvas, (struct box){left, box.y + box.height, across, thickness}, colour);
    canvas_fill(canvas, (struct box){left, box.y, thickness, box.height}, colour);
    canvas_fill(canvas, (struct box){box.x + box.width, box.y, thickness, box.height}, colour);
}

void canvas_paint(struct canvas *canvas, int x, int y, struct box source, int zoom, pixel_source colour_at,
                  const void *context)
{
    for (int row = 0; row < source.height; row++)
        for (int column = 0; column < source.width; column++)
            canvas_fill(canvas, (struct box){x + column * zoom, y + row * zoom, zoom, zoom},
                        colour_at(context, source.x + column, source.y + row));
}

static const char *next_glyph(const char *text)
{
    if (font_has(*text))
        return text + 1;
    while (*text && !font_has(*text))
        text++;
    return text;
}

int canvas_text(struct canvas *canvas, int x, int y, int scale, struct colour colour, const char *text)
{
    for (; *text; text = next_glyph(text), x += CANVAS_GLYPH_WIDTH * scale) {
        const char *dots = font_glyph(*text);
        for (int i = 0; dots[i]; i++) {
            int column = i % FONT_ROW_LENGTH, row = i / FONT_ROW_LENGTH;
            if (dots[i] == '#')
                canvas_fill(canvas, (struct box){x + column * scale, y + row * scale, scale, scale}, colour);
        }
    }
    return x;
}

int canvas_text_width(const char *text, int scale)
{
    int width = 0;
    for (; *text; text = next_glyph(text))
        width += CANVAS_GLYPH_WIDTH * scale;
    return width;
}
