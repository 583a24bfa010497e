/* Small pictures are magnified and large ones shrunk, so the lettering always fits a screen. Shrinking keeps
 * the most extreme z, so that it never hides a block that differs. */
#include "image/heat_map.h"

#include <stdbool.h>
#include <stdio.h>

#include "base/figures.h"
#include "base/util.h"
#include "image/canvas.h"
#include "image/png.h"
#include "image/srgb.h"

#define PANELS 3
#define LEAST_PANEL 480
#define MOST_PANEL 960
/* Lengths in units, which are dots of the font. */
#define GAP_UNITS 6
#define LINE_UNITS (CANVAS_GLYPH_HEIGHT + 3)
#define BAR_UNITS 6
#define FOOTER_LINES 4
#define HATCH_PIXELS 8
#define LABELLED_REGIONS 5
#define FAR_AWAY 1e7f     /* a depth past this is a background, or borders on one */
#define SIGNED_SHARE 0.05 /* of the magnitude, below zero */

static const struct colour background = {24, 24, 28}, ink = {235, 235, 235}, faint = {160, 163, 172},
                           hatch = {70, 72, 80}, white = {255, 255, 255};

/* Blue against orange survives each kind of colour blindness, and lightness grows with |z| on both sides, so
 * noise stays dark. The dashboard's colours.js has the same stops. */
static const struct colour stops[] = {
    {150, 212, 255}, {90, 170, 245}, {48, 120, 200}, {38, 64, 102},   {34, 35, 41},
    {94, 56, 34},    {186, 98, 26},  {240, 148, 44}, {255, 200, 104},
};

static const struct {
    const char *word;
    struct colour colour;
} verdicts[] = {
    [PARITY_PASS] = {"PASS", {90, 214, 160}},
    [PARITY_FAIL] = {"FAIL", {255, 110, 120}},
    [PARITY_UNDECIDED] = {"UNDECIDED", {240, 208, 96}},
};

struct drawing {
    const struct heat_map *map;
    struct canvas canvas;
    int shrink, zoom, unit, panel_width, top;
    struct box shrunk;   /* the pictures, as given */
    int exposure;        /* in stops */
    double signed_range; /* black and white are minus and plus this; 0 for data that is light */
    bool any_judged;
    const float *picture; /* the one being painted */
};

uint32_t heat_map_shrink(uint32_t width, uint32_t height)
{
    return (uint32_t)divide_up(MAX(width, height), MOST_PANEL);
}

static struct colour z_colour(double share)
{
    size_t spans = COUNT_OF(stops) - 1;
    double place = (fmax(-1, fmin(share, 1)) + 1) / 2 * (double)spans;
    size_t first = MIN((size_t)place, spans - 1);
    struct colour a = stops[first], b = stops[first + 1];
    double t = place - (double)first;
    return (struct colour){(uint8_t)lround(a.red + t * (b.red - a.red)),
                           (uint8_t)lround(a.green + t * (b.green - a.green)),
                           (uint8_t)lround(a.blue + t * (b.blue - a.blue))};
}

/* Over the channels and blocks under a pixel of the shrunk picture. NaN if none was judged. */
static float extreme_z(const struct drawing *drawing, int x, int y)
{
    const struct heat_map *map = drawing->map;
    size_t shrink = drawing->shrink, columns = divide_up(map->result->width, map->block);
    size_t right = divide_up(MIN((x + 1) * shrink, map->result->width), map->block);
    size_t bottom = divide_up(MIN((y + 1) * shrink, map->result->height), map->block);
    float extreme = NAN;
    for (size_t row = y * shrink / map->block; row < bottom; row++) {
        for (size_t i = 3 * (x * shrink / map->block); i < 3 * right; i++) {
            float z = map->z[3 * row * columns + i];
            if (isnan(extreme) || fabsf(z) > fabsf(extreme))
                extreme = z;
        }
    }
    return extreme;
}

static struct colour hatched(int x, int y)
{
    return (x + y) % HATCH_PIXELS ? background : hatch;
}

/* Takes the panel's own pixels, so that the hatching stays fine at any zoom. */
static struct colour map_colour(const void *context, int x, int y)
{
    const struct drawing *drawing = context;
    float z = extreme_z(drawing, x / drawing->zoom, y / drawing->zoom);
    return isnan(z) ? hatched(x, y) : z_colour(z / drawing->map->z_range);
}

static uint8_t shade(const struct drawing *drawing, float value)
{
    if (drawing->signed_range > 0)
        return (uint8_t)lround(127.5 * (1 + fmax(-1, fmin(value / drawing->signed_range, 1))));
    return srgb_byte(ldexp(value, drawing->exposure));
}

/* What a region or mask left out is dimmed. */
static struct colour picture_colour(const void *context, int x, int y)
{
    const struct drawing *drawing = context;
    const float *pixel = drawing->picture + 3 * ((size_t)y * drawing->shrunk.width + x);
    int divisor = drawing->any_judged && isnan(extreme_z(drawing, x, y)) ? 3 : 1;
    return (struct colour){shade(drawing, pixel[0]) / divisor, shade(drawing, pixel[1]) / divisor,
                           shade(drawing, pixel[2]) / divisor};
}

/* Of the values that are not zero, and are below a limit. */
struct census {
    double count, logs, magnitude, negative, largest;
};

static struct census take_census(const float *picture, size_t values, float limit)
{
    struct census census = {0};
    for (size_t i = 0; i < values; i++) {
        float size = fabsf(picture[i]);
        if (size > 0 && size < limit) {
            census.count++;
            census.logs += log2f(size);
            census.magnitude += size;
            census.negative += picture[i] < 0 ? size : 0;
            census.largest = fmax(census.largest, size);
        }
    }
    return census;
}

/* No exposure, unless the picture would be nearly black or, like a furnace, clip. The test decides only
 * where the reference is all zero. */
static void choose_shading(struct drawing *drawing)
{
    const struct heat_map *map = drawing->map;
    size_t values = 3 * (size_t)drawing->shrunk.width * drawing->shrunk.height;
    struct census census =
        take_census(map->ref, values, map->result->channel_count == 1 ? FAR_AWAY : INFINITY);
    if (census.count == 0)
        census = take_census(map->ref, values, INFINITY);
    if (census.count == 0)
        census = take_census(map->test, values, INFINITY);
    double above_grey = census.count > 0 ? census.logs / census.count - log2(0.18) : 0;
    if (census.negative > SIGNED_SHARE * census.magnitude)
        drawing->signed_range = fmin(census.largest, 4 * census.magnitude / census.count);
    else if (above_grey < -3 || above_grey > 1.5)
        drawing->exposure = -(int)lround(above_grey);
}

/* Breaks at spaces where it can. The last line ends in dots if there is more. */
static void draw_wrapped(struct drawing *drawing, struct box box, struct colour colour, const char *text)
{
    char line[256];
    int pitch = LINE_UNITS * drawing->unit;
    size_t most = MIN((size_t)box.width / CANVAS_GLYPH_WIDTH / drawing->unit, sizeof line - 1);
    for (int y = box.y; *text && y < box.y + box.height; y += pitch) {
        size_t length = strnlen(text, most);
        bool last = y + pitch >= box.y + box.height;
        const char *space = text[length] && !last ? memrchr(text, ' ', length + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        copy_text(line, length + 1, text);
        if (last && text[length])
            copy_text(line + length - 3, sizeof "...", "...");
        canvas_text(&drawing->canvas, box.x, y, drawing->unit, colour, line);
        text += length + (space != NULL);
    }
}

static void draw_title(struct drawing *drawing, int left, const char *role, const char *name)
{
    int unit = drawing->unit, y = drawing->top - (LINE_UNITS + 1) * unit;
    int x = canvas_text(&drawing->canvas, left, y, unit, faint, role);
    /* A path's end tells the two sides apart. */
    size_t room = (size_t)(left + drawing->panel_width - x) / CANVAS_GLYPH_WIDTH / unit,
           length = strlen(name);
    if (length > room) {
        x = canvas_text(&drawing->canvas, x, y, unit, ink, "...");
        name += length - room + 3;
    }
    canvas_text(&drawing->canvas, x, y, unit, ink, name);
}

static struct box region_box(const struct drawing *drawing, int left, parity_rect rect)
{
    int shrink = drawing->shrink, zoom = drawing->zoom, x = (int)rect.x / shrink, y = (int)rect.y / shrink;
    int width = ((int)divide_up(rect.x + rect.width, shrink) - x) * zoom;
    int height = ((int)divide_up(rect.y + rect.height, shrink) - y) * zoom;
    /* A tiny one gets room, or its outline would read as a dot. */
    int margin = MAX(width, height) < 4 * drawing->unit ? 2 * drawing->unit : 0;
    return (struct box){left + x * zoom - margin, drawing->top + y * zoom - margin, width + 2 * margin,
                        height + 2 * margin};
}

static void outline_regions(struct drawing *drawing, int left)
{
    const parity_result *result = drawing->map->result;
    for (uint32_t i = 0; i < result->region_count; i++) {
        struct box box = region_box(drawing, left, result->regions[i].rect);
        canvas_outline(&drawing->canvas, box, drawing->unit + 1, background);
        canvas_outline(&drawing->canvas, box, drawing->unit, white);
    }
}

static bool overlap(struct box a, struct box b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/* The clearest regions get their own difference: above them if there is room, and never over another label.
 */
static void label_regions(struct drawing *drawing, int left)
{
    const parity_result *result = drawing->map->result;
    struct box placed[LABELLED_REGIONS];
    int unit = drawing->unit, count = 0;
    for (uint32_t i = 0; i < result->region_count && count < LABELLED_REGIONS; i++) {
        const char *text = drawing->map->differences[i].text;
        struct box box = region_box(drawing, left, result->regions[i].rect);
        struct box label = {0, 0, canvas_text_width(text, unit) + unit, (CANVAS_GLYPH_HEIGHT + 1) * unit};
        label.x = MIN(box.x - unit, left + drawing->panel_width - label.width);
        label.y = box.y - label.height >= drawing->top ? box.y - label.height
                  : box.height > 3 * label.height      ? box.y
                                                       : box.y + box.height;
        bool clear = label.y + label.height <= drawing->top + drawing->shrunk.height * drawing->zoom;
        for (int other = 0; other < count; other++)
            clear &= !overlap(label, placed[other]);
        if (!clear)
            continue;
        placed[count++] = label;
        canvas_fill(&drawing->canvas, label, white);
        canvas_text(&drawing->canvas, label.x + unit, label.y + unit, unit, background, text);
    }
}

static void draw_legend(struct drawing *drawing, int left, int y)
{
    struct canvas *canvas = &drawing->canvas;
    int unit = drawing->unit, width = drawing->panel_width, bar = BAR_UNITS * unit;
    for (int x = 0; x < width; x++)
        canvas_fill(canvas, (struct box){left + x, y, 1, bar}, z_colour(2.0 * x / (width - 1) - 1));
    y += bar;
    for (int tick = -2; tick <= 2; tick++) {
        char text[40];
        snprintf(text, sizeof text, "%s%s",
                 tick > 0 ? "+"
                 : tick   ? ""
                          : "z = ",
                 number(tick * drawing->map->z_range / 2, 3).text);
        canvas_fill(canvas, (struct box){left + (width - unit) * (tick + 2) / 4, y, unit, 2 * unit}, faint);
        canvas_text(canvas, left + (width - canvas_text_width(text, unit)) * (tick + 2) / 4, y + 4 * unit,
                    unit, ink, text);
    }
    y += (4 + LINE_UNITS) * unit;
    bool is_light = drawing->signed_range == 0;
    const char *brighter = is_light ? "test is brighter" : "test is higher";
    canvas_text(canvas, left, y, unit, faint, is_light ? "test is darker" : "test is lower");
    canvas_text(canvas, left + width - canvas_text_width(brighter, unit), y, unit, faint, brighter);

    y += (LINE_UNITS + 2) * unit;
    canvas_outline(canvas, (struct box){left + unit, y + unit, 5 * unit, 5 * unit}, unit, white);
    int x = canvas_text(canvas, left + 10 * unit, y, unit, faint, "differs") + 2 * GAP_UNITS * unit;
    for (int row = 0; row < 7 * unit; row++)
        for (int column = 0; column < 7 * unit; column++)
            canvas_fill(canvas, (struct box){x + column, y + row, 1, 1}, hatched(column, row));
    canvas_outline(canvas, (struct box){x, y, 7 * unit, 7 * unit}, 1, hatch);
    canvas_text(canvas, x + 10 * unit, y, unit, faint, "not judged");
}

static void draw_caption(struct drawing *drawing, int left, int y)
{
    const parity_result *result = drawing->map->result;
    int unit = drawing->unit, line = LINE_UNITS * unit;
    char note[192];
    int length =
        snprintf(note, sizeof note, "  %s%s method, %ux%u", result->paired ? "paired " : "",
                 result->method == PARITY_BLOCK ? "block" : "sequential", result->width, result->height);
    if (drawing->exposure)
        length += snprintf(note + length, sizeof note - length, ", shown at %+d EV", drawing->exposure);
    if (drawing->signed_range > 0)
        length += snprintf(note + length, sizeof note - length, ", shown from -%s to +%s",
                           number(drawing->signed_range, 2).text, number(drawing->signed_range, 2).text);
    if (result->regions_omitted)
        snprintf(note + length, sizeof note - length, ", %u clearest regions", result->region_count);
    int x = canvas_text(&drawing->canvas, left, y, unit, verdicts[result->verdict].colour,
                        verdicts[result->verdict].word);
    canvas_text(&drawing->canvas, x, y, unit, faint, note);
    char summary[sizeof result->summary];
    copy_text(summary, sizeof summary, result->summary);
    /* The font is ASCII, and this sign takes two bytes. */
    for (char *sign = summary; (sign = strstr(sign, "±"));)
        sign[0] = '+', sign[1] = '-';
    draw_wrapped(drawing,
                 (struct box){left, y + line + unit, 2 * drawing->panel_width, (FOOTER_LINES - 1) * line},
                 ink, summary);
}

/* Such as "Layer Normal (X, Y, Z)", above the panels. */
static void draw_layer_name(struct drawing *drawing, int left, int y)
{
    const parity_result *result = drawing->map->result;
    struct canvas *canvas = &drawing->canvas;
    int unit = drawing->unit, x = canvas_text(canvas, left, y, unit, faint, "Layer ");
    x = canvas_text(canvas, x, y, unit, ink, result->layer);
    for (uint32_t c = 0; result->layers->channels > 1 && c < result->channel_count; c++) {
        x = canvas_text(canvas, x, y, unit, faint, c ? ", " : " (");
        x = canvas_text(canvas, x, y, unit, faint, result->channel_names[c]);
        x = canvas_text(canvas, x, y, unit, faint, c + 1 == result->channel_count ? ")" : "");
    }
}

static void draw_picture(struct drawing *drawing, int left, const float *picture)
{
    drawing->picture = picture;
    canvas_paint(&drawing->canvas, left, drawing->top, drawing->shrunk, drawing->zoom, picture_colour,
                 drawing);
}

int heat_map_write(const char *path, const struct heat_map *map, struct error *err)
{
    const parity_result *result = map->result;
    int shrink = (int)heat_map_shrink(result->width, result->height);
    struct box shrunk = {0, 0, (int)divide_up(result->width, shrink), (int)divide_up(result->height, shrink)};
    int zoom = (int)divide_up(LEAST_PANEL, MAX(shrunk.width, shrunk.height));
    struct box panel = {0, 0, shrunk.width * zoom, shrunk.height * zoom};
    int unit = panel.width >= 3 * LEAST_PANEL / 2 ? 3 : 2, gap = GAP_UNITS * unit;
    struct drawing drawing = {.map = map,
                              .shrink = shrink,
                              .zoom = zoom,
                              .unit = unit,
                              .panel_width = MAX(panel.width, LEAST_PANEL),
                              .top = gap + (LINE_UNITS + 1) * unit * (result->layer_count ? 2 : 1),
                              .shrunk = shrunk};
    choose_shading(&drawing);
    size_t blocks = divide_up(result->width, map->block) * divide_up(result->height, map->block);
    for (size_t i = 0; i < 3 * blocks; i++)
        drawing.any_judged |= !isnan(map->z[i]);

    int pitch = drawing.panel_width + gap, last = gap + 2 * pitch, footer = drawing.top + panel.height + gap;
    if (canvas_init(&drawing.canvas, gap + PANELS * pitch, footer + FOOTER_LINES * LINE_UNITS * unit + gap,
                    background, err))
        return err->code;
    if (result->layer_count)
        draw_layer_name(&drawing, gap, gap);
    char blocks_title[64];
    snprintf(blocks_title, sizeof blocks_title, "%ux%u blocks, worst channel", map->block, map->block);
    draw_title(&drawing, gap, result->furnace ? "Expected " : "Reference ", map->ref_name);
    draw_title(&drawing, gap + pitch, "Test ", map->test_name);
    draw_title(&drawing, last, "z of ", blocks_title);
    draw_picture(&drawing, gap, map->ref);
    draw_picture(&drawing, gap + pitch, map->test);
    canvas_paint(&drawing.canvas, last, drawing.top, panel, 1, map_colour, &drawing);
    outline_regions(&drawing, gap + pitch);
    outline_regions(&drawing, last);
    label_regions(&drawing, gap + pitch);
    draw_caption(&drawing, gap, footer);
    draw_legend(&drawing, last, footer);
    int code = png_write(path, drawing.canvas.rgb, drawing.canvas.width, drawing.canvas.height, err);
    canvas_finish(&drawing.canvas);
    return code;
}
