/* A viewer shrinks a 4K panel about six times, which would hide a changed pixel. So lettering and outlines
 * grow with the picture, each patch of changes is outlined, and a strip under each panel magnifies the worst.
 */
#include "image/diff_panels.h"

#include <math.h>
#include <stdio.h>

#include "base/figures.h"
#include "base/util.h"
#include "image/diff_view.h"
#include "image/sheet.h"

/* Lengths are in units, and a panel is at least this many across. */
#define PANEL_UNITS 256
#define GAP_UNITS 6
#define LINE_UNITS (CANVAS_GLYPH_HEIGHT + GAP_UNITS)
#define CELL_UNITS 4 /* outlines follow a grid of such cells */
#define DETAIL_UNITS 8
#define DETAIL_ROWS 7
#define SWATCH_UNITS 7
#define LEAST_UNIT 2
#define CHECKER_PIXELS 4
#define HATCH_UNITS 4

static const struct colour background = {24, 24, 28}, ink = {235, 235, 235}, outline = {255, 255, 255},
                           not_finite = NONFINITE_COLOUR, not_judged = {70, 72, 80};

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

/* For FLIP errors from 0 to 1; lightness grows all the way. */
static const struct colour flip_scale[] = {
    {0, 0, 4}, {80, 20, 124}, {182, 55, 122}, {250, 136, 98}, {252, 250, 190}};

struct layout {
    int unit, zoom, columns, panel_width, panel_height; /* a panel with its title and footer */
    struct box whole, detail;                           /* in the pictures' pixels */
};

struct drawing {
    const struct diff_panels *panels;
    struct diff_view view;
    struct layout layout;
    struct canvas canvas;
};

struct panel {
    const struct drawing *drawing;
    const char *title;
    const struct raster *raster; /* for a difference, the picture under it */
    pixel_source colour_at;
    bool (*is_outlined)(const struct panel *panel, size_t pixel); /* may be NULL */
    void (*draw_legend)(struct drawing *drawing, int x, int y);   /* may be NULL */
};

static size_t pixel_at(const struct panel *panel, int x, int y)
{
    return (size_t)y * panel->raster->width + x;
}

static bool has_nonfinite(const struct raster *raster, size_t pixel)
{
    for (unsigned channel = 0; raster->type == SAMPLE_FLOAT && channel < raster->channels; channel++)
        if (!isfinite(raster_value(raster, pixel, channel)))
            return true;
    return false;
}

static bool is_nonfinite(const struct panel *panel, size_t pixel)
{
    return has_nonfinite(panel->raster, pixel);
}

static bool is_changed(const struct panel *panel, size_t pixel)
{
    return diff_is_changed(panel->drawing->panels, pixel);
}

static double opacity_at(const struct panel *panel, size_t pixel)
{
    double alpha = raster_value(panel->raster, pixel, ALPHA_CHANNEL);
    return alpha < 1 ? MAX(alpha, 0) : 1;
}

/* Transparency shows as a checkerboard. */
static struct colour picture_colour(const void *context, int x, int y)
{
    const struct panel *panel = context;
    const struct diff_view *view = &panel->drawing->view;
    size_t pixel = pixel_at(panel, x, y);
    if (is_nonfinite(panel, pixel))
        return not_finite;
    double opacity = view->ignores_alpha ? 1 : opacity_at(panel, pixel);
    double checker = (x / CHECKER_PIXELS + y / CHECKER_PIXELS) % 2 ? 102 : 153;
    uint8_t shown[3];
    for (unsigned channel = 0; channel < 3; channel++)
        shown[channel] = (uint8_t)(diff_view_byte(view, panel->raster, pixel, channel) * opacity +
                                   checker * (1 - opacity) + 0.5);
    return (struct colour){shown[0], shown[1], shown[2]};
}

static struct colour alpha_colour(const void *context, int x, int y)
{
    uint8_t grey = (uint8_t)(255 * opacity_at(context, pixel_at(context, x, y)) + 0.5);
    return (struct colour){grey, grey, grey};
}

static struct colour unjudged_colour(const struct layout *layout, int x, int y)
{
    int stripe = (int)divide_up(HATCH_UNITS * layout->unit, 2 * (size_t)layout->zoom);
    return (x + y) / stripe % 3 ? background : not_judged;
}

/* Changes in colour, over a dim grey copy of the expected picture. */
static struct colour difference_colour(const void *context, int x, int y)
{
    const struct panel *panel = context;
    const struct diff_panels *panels = panel->drawing->panels;
    size_t pixel = pixel_at(panel, x, y);
    if (!diff_is_judged(panels, pixel))
        return unjudged_colour(&panel->drawing->layout, x, y);
    if (has_nonfinite(panels->expected, pixel) || has_nonfinite(panels->actual, pixel))
        return not_finite;
    for (size_t i = 0; panels->steps[pixel] && i < COUNT_OF(grades); i++)
        if (panels->steps[pixel] <= grades[i].most_steps)
            return grades[i].colour;
    struct colour colour = picture_colour(panel, x, y);
    uint8_t grey = (colour.red + 2 * colour.green + colour.blue) / 14;
    return (struct colour){grey, grey, grey};
}

static struct colour flip_colour(const void *context, int x, int y)
{
    const struct panel *panel = context;
    const struct diff_panels *panels = panel->drawing->panels;
    size_t pixel = pixel_at(panel, x, y);
    return diff_is_judged(panels, pixel) ? colour_along(flip_scale, COUNT_OF(flip_scale), panels->flip[pixel])
                                         : unjudged_colour(&panel->drawing->layout, x, y);
}

static int draw_swatch(struct drawing *drawing, int x, int y, struct colour colour, const char *label)
{
    int unit = drawing->layout.unit, side = SWATCH_UNITS * unit;
    canvas_fill(&drawing->canvas, (struct box){x, y, side, side}, colour);
    return canvas_text(&drawing->canvas, x + side + 3 * unit, y, unit, ink, label) + 2 * GAP_UNITS * unit;
}

static void draw_grades(struct drawing *drawing, int x, int y)
{
    for (size_t i = 0; i < COUNT_OF(grades); i++)
        x = draw_swatch(drawing, x, y, grades[i].colour, grades[i].label);
}

static void draw_flip_scale(struct drawing *drawing, int x, int y)
{
    int unit = drawing->layout.unit, width = PANEL_UNITS / 2 * unit;
    x = canvas_text(&drawing->canvas, x, y, unit, ink, "0, unseen ");
    for (int along = 0; along < width; along++)
        canvas_fill(&drawing->canvas, (struct box){x + along, y, 1, SWATCH_UNITS * unit},
                    colour_along(flip_scale, COUNT_OF(flip_scale), along / (width - 1.0)));
    canvas_text(&drawing->canvas, x + width, y, unit, ink, " 1, glaring");
}

static size_t list_panels(const struct drawing *drawing, struct panel list[SHEET_PANELS_MAX])
{
    const struct diff_panels *panels = drawing->panels;
    const struct raster *expected = panels->expected, *actual = panels->actual;
    size_t count = 0;
    if (expected)
        list[count++] = (struct panel){drawing, "Expected", expected, picture_colour, is_nonfinite};
    list[count++] = (struct panel){drawing, "Actual", actual, picture_colour, is_nonfinite};
    if (panels->steps)
        list[count++] = (struct panel){
            drawing, "Difference, in 8-bit steps", expected, difference_colour, is_changed, draw_grades};
    if (drawing->view.alpha_changed) {
        list[count++] = (struct panel){drawing, "Expected alpha", expected, alpha_colour};
        list[count++] = (struct panel){drawing, "Actual alpha", actual, alpha_colour};
    }
    if (panels->steps && panels->flip)
        list[count++] = (struct panel){drawing, "FLIP error", expected, flip_colour, NULL, draw_flip_scale};
    return count;
}

static struct layout lay_out(const struct diff_panels *panels, size_t count)
{
    const struct raster *actual = panels->actual, *other = panels->expected ? panels->expected : actual;
    int width = (int)MAX(actual->width, other->width), height = (int)MAX(actual->height, other->height);
    struct layout layout = {.columns = count == 4 ? 2 : MIN((int)count, 3), .whole = {0, 0, width, height}};
    layout.zoom = (int)divide_up(PANEL_UNITS * LEAST_UNIT, MAX(width, height));
    /* A long thin picture gets the lettering of a squarer one. */
    layout.unit = MAX(LEAST_UNIT, MIN(MAX(width, height), 4 * MIN(width, height)) / PANEL_UNITS);
    layout.panel_width = MAX(width * layout.zoom, PANEL_UNITS * layout.unit);
    layout.panel_height = height * layout.zoom + (LINE_UNITS + GAP_UNITS) * layout.unit;
    if (!panels->steps)
        return layout;

    struct box *detail = &layout.detail;
    detail->width = MIN(width, layout.panel_width / (DETAIL_UNITS * layout.unit));
    detail->height = MIN(height, DETAIL_ROWS);
    detail->x = MAX(0, MIN((int)panels->focus_x - detail->width / 2, width - detail->width));
    detail->y = MAX(0, MIN((int)panels->focus_y - detail->height / 2, height - detail->height));
    layout.panel_height += (2 * LINE_UNITS + detail->height * DETAIL_UNITS + GAP_UNITS) * layout.unit;
    return layout;
}

/* Outlines the cells that hold a marked pixel or lie next to one, and sets *any if there are some. The grid
 * has an empty border, a cell wide. */
static int draw_outlines(struct drawing *drawing, const struct panel *panel, struct box box, bool *any,
                         struct error *err)
{
    const struct layout *layout = &drawing->layout;
    struct colour colour = panel->is_outlined == is_nonfinite ? not_finite : outline;
    int width = (int)panel->raster->width, height = (int)panel->raster->height, line = layout->unit;
    int cell = (int)divide_up(CELL_UNITS * layout->unit, layout->zoom), side = cell * layout->zoom;
    int columns = (int)divide_up(width, cell) + 2, rows = (int)divide_up(height, cell) + 2;
    bool *near = calloc((size_t)columns * rows, sizeof *near);
    if (!near)
        return error_no_memory(err);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            if (panel->is_outlined(panel, pixel_at(panel, x, y)))
                for (int row = MAX(y / cell, 1); row < MIN(y / cell + 3, rows - 1); row++)
                    for (int column = MAX(x / cell, 1); column < MIN(x / cell + 3, columns - 1); column++)
                        *any = near[row * columns + column] = true;

    for (int row = 1; row < rows; row++) {
        for (int column = 1; column < columns; column++) {
            const bool *here = &near[row * columns + column];
            int x = MIN((column - 1) * side, box.width), y = MIN((row - 1) * side, box.height);
            int across = MIN(side, box.width - x), down = MIN(side, box.height - y);
            x += box.x;
            y += box.y;
            /* Each edge is drawn on the side that has no mark. */
            if (*here != here[-1])
                canvas_fill(&drawing->canvas, (struct box){*here ? x - line : x, y, line, down}, colour);
            if (*here != here[-columns])
                canvas_fill(&drawing->canvas, (struct box){x, *here ? y - line : y, across, line}, colour);
        }
    }
    free(near);
    return PARITY_OK;
}

static void describe_focus(const struct panel *panel, char *text, size_t capacity)
{
    const struct diff_panels *panels = panel->drawing->panels;
    const struct raster *raster = panel->raster;
    size_t pixel = pixel_at(panel, (int)panels->focus_x, (int)panels->focus_y), length = 0;
    double white = raster->type == SAMPLE_FLOAT ? 1 : raster->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    if (panel->colour_at == difference_colour)
        snprintf(text, capacity, "magnified at (%u, %u)", panels->focus_x, panels->focus_y);
    else if (panel->colour_at == flip_colour)
        snprintf(text, capacity, "FLIP %s", number(panels->flip[pixel], 3).text);
    else if (panel->colour_at == alpha_colour)
        snprintf(text, capacity, "A %s", number(white * raster_value(raster, pixel, ALPHA_CHANNEL), 5).text);
    else
        for (unsigned channel = 0; channel < raster->channels; channel++)
            length += snprintf(text + length, capacity - length, "%s%c %s", channel ? " " : "",
                               "RGBA"[channel], number(white * raster_value(raster, pixel, channel), 5).text);
}

static void draw_footer(struct drawing *drawing, const struct panel *panel, struct sheet_panel *place)
{
    const struct layout *layout = &drawing->layout;
    struct canvas *canvas = &drawing->canvas;
    int unit = layout->unit, zoom = DETAIL_UNITS * unit, left = place->box.x;
    int top = place->box.y + place->box.height + (GAP_UNITS + LINE_UNITS) * unit;
    describe_focus(panel, place->note, sizeof place->note);
    canvas_text(canvas, left, top - LINE_UNITS * unit, unit, ink, place->note);
    canvas_paint(canvas, left, top, layout->detail, zoom, panel->colour_at, panel);
    struct box focus = {left + ((int)drawing->panels->focus_x - layout->detail.x) * zoom,
                        top + ((int)drawing->panels->focus_y - layout->detail.y) * zoom, zoom, zoom};
    canvas_outline(canvas, focus, unit, background);
    canvas_outline(canvas, focus, unit / 2, outline);
    place->footer = (struct box){left, top, layout->panel_width, layout->detail.height * zoom};
    if (panel->draw_legend) {
        panel->draw_legend(drawing, left, top + place->footer.height + GAP_UNITS * unit);
        place->footer.height += (LINE_UNITS + 2) * unit;
    }
}

static struct sheet_panel draw_panel(struct drawing *drawing, const struct panel *panel, int number)
{
    const struct layout *layout = &drawing->layout;
    int width = (int)panel->raster->width, height = (int)panel->raster->height, unit = layout->unit;
    int left = GAP_UNITS * unit + number % layout->columns * (layout->panel_width + GAP_UNITS * unit);
    int top = GAP_UNITS * unit + number / layout->columns * layout->panel_height;
    struct sheet_panel place = {
        width, height, {left, top + LINE_UNITS * unit, width * layout->zoom, height * layout->zoom}};
    snprintf(place.title, sizeof place.title, drawing->panels->steps ? "%s" : "%s, %dx%d", panel->title,
             width, height);
    canvas_text(&drawing->canvas, left, top, unit, ink, place.title);
    canvas_paint(&drawing->canvas, left, place.box.y, (struct box){0, 0, width, height}, layout->zoom,
                 panel->colour_at, panel);
    if (drawing->panels->steps)
        draw_footer(drawing, panel, &place);
    return place;
}

static void describe_view(const struct drawing *drawing, bool any_nonfinite, struct sheet_guide *guide)
{
    snprintf(guide->view, sizeof guide->view, "%s%s%s%s", shading_text(drawing->view.shading).text,
             drawing->view.ignores_alpha ? ", without alpha" : "",
             any_nonfinite ? "; green marks NaN or Inf" : "",
             drawing->panels->steps && drawing->panels->judged ? "; stripes were not judged" : "");
}

static int draw_sheet(struct drawing *drawing, const struct panel *list, struct sheet_guide *guide,
                      struct error *err)
{
    bool any_nonfinite = false, any_changed = false;
    for (size_t i = 0; i < guide->count; i++) {
        guide->panels[i] = draw_panel(drawing, &list[i], (int)i);
        if (list[i].is_outlined &&
            draw_outlines(drawing, &list[i], guide->panels[i].box,
                          list[i].is_outlined == is_nonfinite ? &any_nonfinite : &any_changed, err))
            return err->code;
    }
    int unit = drawing->layout.unit, top = drawing->canvas.height - 2 * LINE_UNITS * unit;
    describe_view(drawing, any_nonfinite, guide);
    canvas_text(&drawing->canvas, GAP_UNITS * unit, top, unit, ink, guide->view);
    canvas_text(&drawing->canvas, GAP_UNITS * unit, top + LINE_UNITS * unit, unit, ink,
                drawing->panels->caption);
    return PARITY_OK;
}

int diff_panels_write(const char *path, const struct diff_panels *panels, struct error *err)
{
    struct drawing drawing = {panels, diff_view_choose(panels)};
    struct panel list[SHEET_PANELS_MAX];
    struct sheet_guide guide = {.count = list_panels(&drawing, list)};
    struct layout layout = drawing.layout = lay_out(panels, guide.count);
    guide.focus_x = panels->steps ? (int)panels->focus_x : layout.whole.width / 2;
    guide.focus_y = panels->steps ? (int)panels->focus_y : layout.whole.height / 2;
    int gap = GAP_UNITS * layout.unit, rows = (int)divide_up(guide.count, layout.columns);
    if (canvas_init(&drawing.canvas, gap + layout.columns * (layout.panel_width + gap),
                    gap + rows * layout.panel_height + 2 * LINE_UNITS * layout.unit, background, err))
        return err->code;
    bool failed = draw_sheet(&drawing, list, &guide, err) || sheet_write(path, &drawing.canvas, &guide, err);
    canvas_finish(&drawing.canvas);
    return failed ? err->code : PARITY_OK;
}
