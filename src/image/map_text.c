/* A heat map's titles and caption. */
#include <stdio.h>

#include "image/map_drawing.h"

static const struct {
    const char *word;
    struct colour colour;
} verdicts[] = {
    [PARITY_PASS] = {"PASS", {90, 214, 160}},
    [PARITY_FAIL] = {"FAIL", {255, 110, 120}},
    [PARITY_UNDECIDED] = {"UNDECIDED", {240, 208, 96}},
};

/* The font is ASCII, and each of these signs takes two bytes. */
static void spell_signs(char *text)
{
    static const char *const signs[][2] = {{"±", "+-"}, {"π", "pi"}, {"²", "^2"}};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        for (char *sign = text; (sign = strstr(sign, signs[i][0]));)
            sign[0] = signs[i][1][0], sign[1] = signs[i][1][1];
}

/* Breaks at spaces where it can. The last line ends in dots if there is more. Returns the y below it. */
static int draw_wrapped(struct drawing *drawing, struct box box, struct colour colour, const char *text)
{
    char line[256];
    int pitch = LINE_UNITS * drawing->unit;
    size_t most = MIN((size_t)box.width / CANVAS_GLYPH_WIDTH / drawing->unit, sizeof line - 1);
    int y = box.y;
    for (; *text && y < box.y + box.height; y += pitch) {
        size_t length = strnlen(text, most);
        bool last = y + pitch >= box.y + box.height;
        const char *space = text[length] && !last ? memrchr(text, ' ', length + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        copy_text(line, length + 1, text);
        if (last && text[length])
            copy_text(line + length - 3, sizeof "...", "...");
        spell_signs(line);
        canvas_text(&drawing->canvas, box.x, y, drawing->unit, colour, line);
        text += length + (space != NULL);
    }
    return y;
}

void draw_title(struct drawing *drawing, struct box panel, const char *role, const char *name)
{
    int unit = drawing->unit, y = panel.y - TITLE_UNITS * unit;
    int x = canvas_text(&drawing->canvas, panel.x, y, unit, faint, role);
    /* A path's end tells the two sides apart. */
    size_t room = (size_t)(panel.x + panel.width - x) / CANVAS_GLYPH_WIDTH / unit, length = strlen(name);
    if (length > room) {
        x = canvas_text(&drawing->canvas, x, y, unit, ink, "...");
        name += length - room + 3;
    }
    canvas_text(&drawing->canvas, x, y, unit, ink, name);
}

void draw_caption(struct drawing *drawing, int left, int y)
{
    const parity_result *result = drawing->map->result;
    int unit = drawing->unit, line = LINE_UNITS * unit;
    char note[256];
    int length = snprintf(note, sizeof note, "  %s%s method, %ux%u", result->paired ? "paired " : "",
                          drawing->map->method_name, result->width, result->height);
    if (drawing->shading.exposure || drawing->shading.signed_range > 0)
        length += snprintf(note + length, sizeof note - length, ", %s", shading_text(drawing->shading).text);
    if (result->regions_omitted)
        snprintf(note + length, sizeof note - length, ", %u clearest regions", result->region_count);
    int x = canvas_text(&drawing->canvas, left, y, unit, verdicts[result->verdict].colour,
                        verdicts[result->verdict].word);
    canvas_text(&drawing->canvas, x, y, unit, faint, note);
    struct box rest = {left, y + line + unit, drawing->canvas.width - 2 * left, 2 * line};
    rest.y = draw_wrapped(drawing, rest, ink, result->summary);
    for (uint32_t i = 0; result->verdict == PARITY_FAIL && i < result->line_count; i++)
        if (strcmp(result->lines[i].label, "why") == 0)
            draw_wrapped(drawing, rest, faint, result->lines[i].text);
}

/* Such as "Layer Normal (X, Y, Z)", above the panels. */
void draw_layer_name(struct drawing *drawing, int left, int y)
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
