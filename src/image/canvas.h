/* An RGB8 picture to draw labelled panels on. Everything drawn is clipped to it. */
#ifndef PARITY_IMAGE_CANVAS_H
#define PARITY_IMAGE_CANVAS_H

#include "base/error.h"

struct colour {
    uint8_t red, green, blue;
};

/* Marks NaN and Inf, in every picture. */
#define NONFINITE_COLOUR                                                                                     \
    {                                                                                                        \
        0, 250, 130                                                                                          \
    }

/* On a scale of evenly spaced colours, from 0 to 1. Past its ends it stays as it is there. */
struct colour colour_along(const struct colour *stops, size_t count, double share);

struct box {
    int x, y, width, height;
};

struct canvas {
    int width, height;
    uint8_t *rgb; /* top row first */
};

int canvas_init(struct canvas *canvas, int width, int height, struct colour background, struct error *err);
void canvas_finish(struct canvas *canvas);

void canvas_fill(struct canvas *canvas, struct box box, struct colour colour);
/* A frame just outside the box, so that it hides none of it. */
void canvas_outline(struct canvas *canvas, struct box box, int thickness, struct colour colour);

/* Draws the pixels `source` of some picture from (x, y), each as a square of zoom by zoom. */
typedef struct colour (*pixel_source)(const void *context, int x, int y);
void canvas_paint(struct canvas *canvas, int x, int y, struct box source, int zoom, pixel_source colour_at,
                  const void *context);

/* One line of ASCII, with (x, y) its top left; a run of other characters is one ellipsis.
 * Each takes a cell of this size times scale. Returns the x at which the text ends. */
#define CANVAS_GLYPH_WIDTH 6
#define CANVAS_GLYPH_HEIGHT 9
int canvas_text(struct canvas *canvas, int x, int y, int scale, struct colour colour, const char *text);
int canvas_text_width(const char *text, int scale);

#endif
