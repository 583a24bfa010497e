/* The colours of a heat map's two scales, and their legends. */
#include <math.h>
#include <stdio.h>

#include "image/map_drawing.h"

#define HATCH_PIXELS 8

static const struct colour hatch = {70, 72, 80};

/* Blue against orange survives each kind of colour blindness, and lightness grows with |z| on both sides, so
 * noise stays dark. The dashboard's colours.js has the same stops. */
static const struct colour stops[] = {
    {150, 212, 255}, {90, 170, 245}, {48, 120, 200}, {38, 64, 102},   {34, 35, 41},
    {94, 56, 34},    {186, 98, 26},  {240, 148, 44}, {255, 200, 104},
};

static struct colour scale_colour(double share)
{
    return colour_along(stops, COUNT_OF(stops), (share + 1) / 2);
}

struct colour z_colour(const struct heat_map *map, float z)
{
    return scale_colour(z / map->z_range);
}

/* By its square root, so that small differences show beside those at a lamp's edge. */
struct colour difference_colour(const struct heat_map *map, float difference)
{
    return scale_colour(copysign(sqrt(fabsf(difference) / map->difference_range), difference));
}

struct colour hatched(int x, int y)
{
    return (x + y) % HATCH_PIXELS ? background : hatch;
}

#define TICKS 5

/* Returns the y of the line below it. */
static int draw_scale(struct drawing *drawing, struct box panel, const struct figure ticks[TICKS])
{
    struct canvas *canvas = &drawing->canvas;
    int unit = drawing->unit, left = panel.x, width = panel.width, bar = BAR_UNITS * unit;
    int y = panel.y + panel.height + GAP_UNITS * unit;
    for (int x = 0; x < width; x++)
        canvas_fill(canvas, (struct box){left + x, y, 1, bar}, scale_colour(2.0 * x / (width - 1) - 1));
    y += bar;
    for (int tick = 0; tick < TICKS; tick++) {
        const char *text = ticks[tick].text;
        canvas_fill(canvas, (struct box){left + (width - unit) * tick / (TICKS - 1), y, unit, 2 * unit},
                    faint);
        canvas_text(canvas, left + (width - canvas_text_width(text, unit)) * tick / (TICKS - 1), y + 4 * unit,
                    unit, ink, text);
    }
    y += (4 + LINE_UNITS) * unit;
    bool is_light = drawing->shading.signed_range == 0;
    const char *brighter = is_light ? "test is brighter" : "test is higher";
    canvas_text(canvas, left, y, unit, faint, is_light ? "test is darker" : "test is lower");
    canvas_text(canvas, left + width - canvas_text_width(brighter, unit), y, unit, faint, brighter);
    return y + (LINE_UNITS + 2) * unit;
}

static struct figure tick_figure(double value, const char *zero, const char *suffix)
{
    struct figure tick;
    snprintf(tick.text, sizeof tick.text, "%s%.24s%s", value > 0 ? "+" : "",
             value != 0 ? number(value, 3).text : zero, value != 0 ? suffix : "");
    return tick;
}

void draw_z_legend(struct drawing *drawing, struct box panel)
{
    struct figure ticks[TICKS];
    for (int tick = 0; tick < TICKS; tick++)
        ticks[tick] = tick_figure((2.0 * tick / (TICKS - 1) - 1) * drawing->map->z_range, "z = 0", "");
    struct canvas *canvas = &drawing->canvas;
    int unit = drawing->unit, left = panel.x, y = draw_scale(drawing, panel, ticks);
    canvas_outline(canvas, (struct box){left + unit, y + unit, 5 * unit, 5 * unit}, unit, white);
    int x = canvas_text(canvas, left + 10 * unit, y, unit, faint, "differs") + 2 * GAP_UNITS * unit;
    for (int row = 0; row < 7 * unit; row++)
        for (int column = 0; column < 7 * unit; column++)
            canvas_fill(canvas, (struct box){x + column, y + row, 1, 1}, hatched(column, row));
    canvas_outline(canvas, (struct box){x, y, 7 * unit, 7 * unit}, 1, hatch);
    canvas_text(canvas, x + 10 * unit, y, unit, faint, "not judged");
}

void draw_difference_legend(struct drawing *drawing, struct box panel)
{
    const struct heat_map *map = drawing->map;
    bool absolute = map->result->absolute;
    struct figure ticks[TICKS];
    for (int tick = 0; tick < TICKS; tick++) {
        double place = 2.0 * tick / (TICKS - 1) - 1;
        ticks[tick] = tick_figure(place * fabs(place) * map->difference_range * (absolute ? 1 : 100), "0",
                                  absolute ? "" : "%");
    }
    char note[64];
    snprintf(note, sizeof note, "where noisy, averaged over up to %ux%u", map->widest, map->widest);
    canvas_text(&drawing->canvas, panel.x, draw_scale(drawing, panel, ticks), drawing->unit, faint, note);
}
