/* A viewer shrinks a 4K panel about six times, which would hide a changed pixel. So lettering and outlines
 * grow with the picture, each patch of changes is outlined, and a strip under each panel magnifies the worst.
 */
#include "image/diff_panels.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/figures.h"
#include "base/util.h"
#include "image/canvas.h"
#include "image/png.h"
#include "image/srgb.h"

#define PANELS 3
/* Lengths are in units, and a panel is at least this many across. */
#define PANEL_UNITS 256
#define GAP_UNITS 6
#define LINE_UNITS (CANVAS_GLYPH_HEIGHT + GAP_UNITS)
#define CELL_UNITS 4 /* outlines follow a grid of such cells */
#define DETAIL_UNITS 8
#define DETAIL_ROWS 7
#define LEAST_UNIT 2
#define CHECKER_PIXELS 4

static const struct colour background = {24, 24, 28}, ink = {235, 235, 235}, outline = {255, 255, 255};

/* Told apart by lightness as well as hue. */
static const struct grade {
    uint8_t most_steps;
    struct colour colour;
    const char *label;
} grades[] = {
    {1, {64, 160, 255}, "up to 1"},
    {4, {255, 236, 90}, "up to 4"},
    {16, {255, 140, 0}, "up to 16"},
    {UINT8_MAX, {255, 30, 110}, "more"},
};

struct layout {
    int unit, zoom, panel_width;
    int picture_top, detail_top, footer_top, width, height;
    struct box whole, detail; /* in the pictures' pixels */
};

static struct layout lay_out(const struct diff_panels *panels)
{
    int width = (int)panels->expected->width, height = (int)panels->expected->height;
    struct layout layout = {.whole = {0, 0, width, height}};
    layout.zoom = (int)divide_up(PANEL_UNITS * LEAST_UNIT, MAX(width, height));
    /* A long thin picture gets the lettering of a squarer one. */
    layout.unit = MAX(LEAST_UNIT, MIN(MAX(width, height), 4 * MIN(width, height)) / PANEL_UNITS);
    layout.panel_width = MAX(width * layout.zoom, PANEL_UNITS * layout.unit);

    struct box *detail = &layout.detail;
    detail->width = MIN(width, layout.panel_width / (DETAIL_UNITS * layout.unit));
    detail->height = MIN(height, DETAIL_ROWS);
    detail->x = MAX(0, MIN((int)panels->focus_x - detail->width / 2, width - detail->width));
    detail->y = MAX(0, MIN((int)panels->focus_y - detail->height / 2, height - detail->height));

    layout.picture_top = (GAP_UNITS + LINE_UNITS) * layout.unit;
    layout.detail_top = layout.picture_top + height * layout.zoom + (GAP_UNITS + LINE_UNITS) * layout.unit;
    layout.footer_top = layout.detail_top + (detail->height * DETAIL_UNITS + GAP_UNITS) * layout.unit;
    layout.width = PANELS * layout.panel_width + (PANELS + 1) * GAP_UNITS * layout.unit;
    layout.height = layout.footer_top + 2 * LINE_UNITS * layout.unit;
    return layout;
}

/* Transparency shows as a checkerboard. */
static struct colour picture_colour(const void *context, int x, int y)
{
    const struct raster *raster = context;
    size_t pixel = (size_t)y * raster->width + x;
    double alpha = raster_value(raster, pixel, 3);
    double opacity = alpha < 1 ? MAX(alpha, 0) : 1;
    double checker = (x / CHECKER_PIXELS + y / CHECKER_PIXELS) % 2 ? 102 : 153;
    uint8_t shown[3];
    for (unsigned channel = 0; channel < 3; channel++) {
        double value = raster_value(raster, pixel, channel);
        value = raster->type == SAMPLE_FLOAT ? srgb_byte(value) : 255 * value;
        shown[channel] = (uint8_t)(value * opacity + checker * (1 - opacity) + 0.5);
    }
    return (struct colour){shown[0], shown[1], shown[2]};
}

/* Changes in colour, over a dim grey copy of the expected picture. */
static struct colour difference_colour(const void *context, int x, int y)
{
    const struct diff_panels *panels = context;
    uint8_t steps = panels->steps[(size_t)y * panels->expected->width + x];
    for (size_t i = 0; steps && i < COUNT_OF(grades); i++)
        if (steps <= grades[i].most_steps)
            return grades[i].colour;
    struct colour colour = picture_colour(panels->expected, x, y);
    uint8_t grey = (colour.red + 2 * colour.green + colour.blue) / 14;
    return (struct colour){grey, grey, grey};
}

/* Outlines the cells that hold a change or lie next to one. The grid has an empty border, a cell wide. */
static int outline_changes(struct canvas *canvas, const struct diff_panels *panels,
                           const struct layout *layout, int left, struct error *err)
{
    int width = layout->whole.width, height = layout->whole.height, line = layout->unit;
    int cell = (int)divide_up(CELL_UNITS * layout->unit, layout->zoom), side = cell * layout->zoom;
    int columns = (int)divide_up(width, cell) + 2, rows = (int)divide_up(height, cell) + 2;
    bool *near = calloc((size_t)columns * rows, sizeof *near);
    if (!near)
        return error_no_memory(err);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (panels->steps[(size_t)y * width + x])
                for (int row = MAX(y / cell, 1); row < MIN(y / cell + 3, rows - 1); row++)
                    for (int column = MAX(x / cell, 1); column < MIN(x / cell + 3, columns - 1); column++)
                        near[row * columns + column] = true;

    for (int row = 1; row < rows; row++) {
        for (int column = 1; column < columns; column++) {
            const bool *here = &near[row * columns + column];
            int x = MIN((column - 1) * side, width * layout->zoom),
                y = MIN((row - 1) * side, height * layout->zoom);
            int across = MIN(side, width * layout->zoom - x), down = MIN(side, height * layout->zoom - y);
            x += left;
            y += layout->picture_top;
            /* Each edge is drawn on the side that has no change. */
            if (*here != here[-1])
                canvas_fill(canvas, (struct box){*here ? x - line : x, y, line, down}, outline);
            if (*here != here[-columns])
                canvas_fill(canvas, (struct box){x, *here ? y - line : y, across, line}, outline);
        }
    }
    free(near);
    return PARITY_OK;
}

static void describe_focus(const struct raster *raster, const struct diff_panels *panels, char *text,
                           size_t capacity)
{
    size_t pixel = (size_t)panels->focus_y * raster->width + panels->focus_x, length = 0;
    double white = raster->type == SAMPLE_FLOAT ? 1 : raster->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    for (unsigned channel = 0; channel < raster->channels; channel++)
        length += snprintf(text + length, capacity - length, "%c %s ", "RGBA"[channel],
                           number(white * raster_value(raster, pixel, channel), 5).text);
}

static void draw_panel(struct canvas *canvas, const struct diff_panels *panels, const struct layout *layout,
                       int left, const char *title, const struct raster *raster)
{
    pixel_source source = raster ? picture_colour : difference_colour;
    const void *context = raster ? (const void *)raster : panels;
    int unit = layout->unit, zoom = DETAIL_UNITS * unit;
    char note[80];
    if (raster)
        describe_focus(raster, panels, note, sizeof note);
    else
        snprintf(note, sizeof note, "magnified at (%u, %u)", panels->focus_x, panels->focus_y);

    canvas_text(canvas, left, GAP_UNITS * unit, unit, ink, title);
    canvas_paint(canvas, left, layout->picture_top, layout->whole, layout->zoom, source, context);
    canvas_text(canvas, left, layout->detail_top - LINE_UNITS * unit, unit, ink, note);
    canvas_paint(canvas, left, layout->detail_top, layout->detail, zoom, source, context);
    struct box focus = {left + ((int)panels->focus_x - layout->detail.x) * zoom,
                        layout->detail_top + ((int)panels->focus_y - layout->detail.y) * zoom, zoom, zoom};
    canvas_outline(canvas, focus, unit, background);
    canvas_outline(canvas, focus, unit / 2, outline);
}

static void draw_legend(struct canvas *canvas, int x, int y, int unit)
{
    int swatch = 7 * unit;
    for (size_t i = 0; i < COUNT_OF(grades); i++) {
        canvas_fill(canvas, (struct box){x, y, swatch, swatch}, grades[i].colour);
        x = canvas_text(canvas, x + swatch + 3 * unit, y, unit, ink, grades[i].label) + 2 * GAP_UNITS * unit;
    }
}

int diff_panels_write(const char *path, const struct diff_panels *panels, struct error *err)
{
    struct layout layout = lay_out(panels);
    struct canvas canvas;
    if (canvas_init(&canvas, layout.width, layout.height, background, err))
        return err->code;
    int gap = GAP_UNITS * layout.unit, pitch = layout.panel_width + gap, last = gap + 2 * pitch;
    draw_panel(&canvas, panels, &layout, gap, "Expected", panels->expected);
    draw_panel(&canvas, panels, &layout, gap + pitch, "Actual", panels->actual);
    draw_panel(&canvas, panels, &layout, last, "Difference, in 8-bit steps", NULL);
    canvas_text(&canvas, gap, layout.footer_top + LINE_UNITS * layout.unit, layout.unit, ink,
                panels->caption);
    draw_legend(&canvas, last, layout.footer_top, layout.unit);
    int code = outline_changes(&canvas, panels, &layout, last, err);
    if (!code)
        code = png_write(path, canvas.rgb, canvas.width, canvas.height, err);
    canvas_finish(&canvas);
    return code;
}
