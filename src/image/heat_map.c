/* Small pictures are magnified and large ones shrunk, so the lettering always fits a screen. Shrinking keeps
 * the most extreme value, so that it never hides a difference. */
#include "image/heat_map.h"

#include <math.h>
#include <stdio.h>

#include "image/map_drawing.h"
#include "image/sheet.h"

#define PANELS 4
#define LEAST_PANEL 480
#define MOST_PANEL 960

uint32_t heat_map_shrink(uint32_t width, uint32_t height)
{
    return (uint32_t)divide_up(MAX(width, height), MOST_PANEL);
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

/* These two take the panel's own pixels, so that the hatching stays fine at any zoom. */
static struct colour z_panel_colour(const void *context, int x, int y)
{
    const struct drawing *drawing = context;
    float z = extreme_z(drawing, x / drawing->zoom, y / drawing->zoom);
    return isnan(z) ? hatched(x, y) : z_colour(drawing->map, z);
}

static struct colour difference_panel_colour(const void *context, int x, int y)
{
    const struct drawing *drawing = context;
    float difference =
        drawing->map->difference[(size_t)(y / drawing->zoom) * drawing->shrunk.width + x / drawing->zoom];
    return isnan(difference) ? hatched(x, y) : difference_colour(drawing->map, difference);
}

struct picture_panel {
    const struct drawing *drawing;
    const float *picture;
    bool any_judged;
};

/* What a region or mask left out is dimmed. */
static struct colour picture_colour(const void *context, int x, int y)
{
    const struct picture_panel *panel = context;
    const struct drawing *drawing = panel->drawing;
    const float *pixel = panel->picture + 3 * ((size_t)y * drawing->shrunk.width + x);
    int divisor = panel->any_judged && isnan(extreme_z(drawing, x, y)) ? 3 : 1;
    return (struct colour){shade(drawing->shading, pixel[0]) / divisor,
                           shade(drawing->shading, pixel[1]) / divisor,
                           shade(drawing->shading, pixel[2]) / divisor};
}

static void draw_pictures(struct drawing *drawing, struct box ref, struct box test)
{
    const struct heat_map *map = drawing->map;
    struct picture_panel panel = {drawing, map->ref};
    size_t blocks = divide_up(map->result->width, map->block) * divide_up(map->result->height, map->block);
    for (size_t i = 0; i < 3 * blocks; i++)
        panel.any_judged |= !isnan(map->z[i]);
    draw_title(drawing, ref, map->result->furnace ? "Expected " : "Reference ", map->ref_name);
    canvas_paint(&drawing->canvas, ref.x, ref.y, drawing->shrunk, drawing->zoom, picture_colour, &panel);
    panel.picture = map->test;
    draw_title(drawing, test, "Test ", map->test_name);
    canvas_paint(&drawing->canvas, test.x, test.y, drawing->shrunk, drawing->zoom, picture_colour, &panel);
    outline_regions(drawing, test);
    label_regions(drawing, test);
    mark_nonfinite(drawing, ref, map->nonfinite[0]);
    mark_nonfinite(drawing, test, map->nonfinite[1]);
}

static void draw_differences(struct drawing *drawing, struct box z, struct box difference)
{
    const struct heat_map *map = drawing->map;
    struct box painted = {0, 0, drawing->shrunk.width * drawing->zoom, z.height};
    char blocks[64];
    snprintf(blocks, sizeof blocks, "%ux%u blocks, worst channel", map->block, map->block);
    draw_title(drawing, z, "z of ", blocks);
    canvas_paint(&drawing->canvas, z.x, z.y, painted, 1, z_panel_colour, drawing);
    outline_regions(drawing, z);
    draw_z_legend(drawing, z);
    draw_title(drawing, difference, map->result->absolute ? "Difference " : "Relative difference ",
               "of pixels");
    canvas_paint(&drawing->canvas, difference.x, difference.y, painted, 1, difference_panel_colour, drawing);
    draw_difference_legend(drawing, difference);
}

static struct sheet_guide guide_to(const struct drawing *drawing, const struct box places[PANELS])
{
    const parity_result *result = drawing->map->result;
    const char *const titles[PANELS] = {result->furnace ? "Expected" : "Reference", "Test", "z of blocks",
                                        result->absolute ? "Difference" : "Relative difference"};
    parity_rect focus =
        result->region_count ? result->regions[0].rect : (parity_rect){0, 0, result->width, result->height};
    if (drawing->map->nonfinite[1].width)
        focus = drawing->map->nonfinite[1];
    struct sheet_guide guide = {.focus_x = (int)(focus.x + focus.width / 2),
                                .focus_y = (int)(focus.y + focus.height / 2),
                                .count = PANELS};
    snprintf(guide.view, sizeof guide.view, "%s%s%s", shading_text(drawing->shading).text,
             result->layer_count ? ", and are of the layer " : "", result->layer_count ? result->layer : "");
    for (size_t i = 0; i < PANELS; i++) {
        struct sheet_panel *panel = &guide.panels[i];
        struct box place = places[i];
        *panel = (struct sheet_panel){(int)result->width, (int)result->height, place};
        panel->box.width = drawing->shrunk.width * drawing->zoom;
        if (i >= 2)
            panel->footer = (struct box){place.x, place.y + place.height, place.width,
                                         (GAP_UNITS + LEGEND_UNITS) * drawing->unit};
        copy_text(panel->title, sizeof panel->title, titles[i]);
    }
    return guide;
}

int heat_map_write(const char *path, const struct heat_map *map, struct error *err)
{
    const parity_result *result = map->result;
    int shrink = (int)heat_map_shrink(result->width, result->height);
    struct box shrunk = {0, 0, (int)divide_up(result->width, shrink), (int)divide_up(result->height, shrink)};
    int zoom = (int)divide_up(LEAST_PANEL, MAX(shrunk.width, shrunk.height));
    int width = MAX(shrunk.width * zoom, LEAST_PANEL), height = shrunk.height * zoom;
    int unit = width >= 3 * LEAST_PANEL / 2 ? 3 : 2, gap = GAP_UNITS * unit, title = TITLE_UNITS * unit;
    size_t values = 3 * (size_t)shrunk.width * shrunk.height;
    struct drawing drawing = {map,
                              {0},
                              shrink,
                              zoom,
                              unit,
                              shrunk,
                              choose_shading(map->ref, map->test, values, result->channel_count == 1)};

    int right = 2 * gap + width, top = gap + title * (result->layer_count ? 2 : 1),
        lower = top + height + gap + title;
    int caption = lower + height + 2 * gap + LEGEND_UNITS * unit;
    if (canvas_init(&drawing.canvas, right + width + gap, caption + CAPTION_LINES * LINE_UNITS * unit + gap,
                    background, err))
        return err->code;
    if (result->layer_count)
        draw_layer_name(&drawing, gap, gap);
    const struct box places[PANELS] = {{gap, top, width, height},
                                       {right, top, width, height},
                                       {gap, lower, width, height},
                                       {right, lower, width, height}};
    draw_pictures(&drawing, places[0], places[1]);
    draw_differences(&drawing, places[2], places[3]);
    draw_caption(&drawing, gap, caption);
    struct sheet_guide guide = guide_to(&drawing, places);
    int code = sheet_write(path, &drawing.canvas, &guide, err);
    canvas_finish(&drawing.canvas);
    return code;
}
