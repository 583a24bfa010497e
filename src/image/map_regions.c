/* The regions that differ, on a heat map. */
#include "image/map_drawing.h"

#define LABELLED_REGIONS 5

static struct box region_box(const struct drawing *drawing, struct box panel, parity_rect rect)
{
    int shrink = drawing->shrink, zoom = drawing->zoom, x = (int)rect.x / shrink, y = (int)rect.y / shrink;
    int width = ((int)divide_up(rect.x + rect.width, shrink) - x) * zoom;
    int height = ((int)divide_up(rect.y + rect.height, shrink) - y) * zoom;
    /* A tiny one gets room, or its outline would read as a dot. */
    int margin = MAX(width, height) < 4 * drawing->unit ? 2 * drawing->unit : 0;
    return (struct box){panel.x + x * zoom - margin, panel.y + y * zoom - margin, width + 2 * margin,
                        height + 2 * margin};
}

void outline_regions(struct drawing *drawing, struct box panel)
{
    const parity_result *result = drawing->map->result;
    for (uint32_t i = 0; i < result->region_count; i++) {
        struct box box = region_box(drawing, panel, result->regions[i].rect);
        canvas_outline(&drawing->canvas, box, drawing->unit + 1, background);
        canvas_outline(&drawing->canvas, box, drawing->unit, white);
    }
}

static bool overlap(struct box a, struct box b)
{
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

/* Above the box, if there is room. */
static struct box label_box(const struct drawing *drawing, struct box panel, struct box box, const char *text)
{
    int unit = drawing->unit;
    struct box label = {0, 0, canvas_text_width(text, unit) + unit, (CANVAS_GLYPH_HEIGHT + 1) * unit};
    label.x = MIN(box.x - unit, panel.x + panel.width - label.width);
    label.y = box.y - label.height >= panel.y ? box.y - label.height
              : box.height > 3 * label.height ? box.y
                                              : box.y + box.height;
    return label;
}

static void draw_label(struct drawing *drawing, struct box label, struct colour colour, const char *text)
{
    int unit = drawing->unit;
    canvas_fill(&drawing->canvas, label, colour);
    canvas_text(&drawing->canvas, label.x + unit, label.y + unit, unit, background, text);
}

void mark_nonfinite(struct drawing *drawing, struct box panel, parity_rect pixel)
{
    static const struct colour colour = NONFINITE_COLOUR;
    static const char text[] = "first NaN or Inf";
    if (!pixel.width)
        return;
    struct box box = region_box(drawing, panel, pixel);
    canvas_fill(&drawing->canvas, box, colour);
    canvas_outline(&drawing->canvas, box, drawing->unit, background);
    draw_label(drawing, label_box(drawing, panel, box, text), colour, text);
}

/* The clearest regions get their own difference, never over another label. */
void label_regions(struct drawing *drawing, struct box panel)
{
    const parity_result *result = drawing->map->result;
    struct box placed[LABELLED_REGIONS];
    int count = 0;
    for (uint32_t i = 0; i < result->region_count && count < LABELLED_REGIONS; i++) {
        const char *text = drawing->map->differences[i].text;
        struct box box = region_box(drawing, panel, result->regions[i].rect);
        struct box label = label_box(drawing, panel, box, text);
        bool clear = label.y + label.height <= panel.y + panel.height;
        for (int other = 0; other < count; other++)
            clear &= !overlap(label, placed[other]);
        if (!clear)
            continue;
        placed[count++] = label;
        draw_label(drawing, label, white, text);
    }
}
