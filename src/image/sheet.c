/* The guide is a line for the view and one for the focus, then three lines for each panel: its numbers, its
 * title and its note. */
#include "image/sheet.h"

#include <stdio.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "image/input_file.h"
#include "image/png_file.h"

#define GUIDE_BYTES (2 * sizeof(struct sheet_guide))
#define NUMBERS_OF(panel)                                                                                    \
    {                                                                                                        \
        &(panel)->width, &(panel)->height, &(panel)->box.x, &(panel)->box.y, &(panel)->box.width,            \
            &(panel)->box.height, &(panel)->footer.x, &(panel)->footer.y, &(panel)->footer.width,            \
            &(panel)->footer.height                                                                          \
    }

int sheet_write(const char *path, const struct canvas *canvas, const struct sheet_guide *guide,
                struct error *err)
{
    char text[GUIDE_BYTES];
    size_t length = snprintf(text, sizeof text, "%s\n%d %d", guide->view, guide->focus_x, guide->focus_y);
    for (const struct sheet_panel *panel = guide->panels; panel < guide->panels + guide->count; panel++) {
        const int *const numbers[] = NUMBERS_OF(panel);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            length += snprintf(text + length, sizeof text - length, "%c%d", i ? ' ' : '\n', *numbers[i]);
        length += snprintf(text + length, sizeof text - length, "\n%s\n%s", panel->title, panel->note);
    }
    uint8_t *bytes;
    size_t size;
    if (png_encode(canvas, (struct png_options){.comment = text}, &bytes, &size, err))
        return error_prefix(err, "%s", path);
    int code = atomic_file_write(path, bytes, size, err);
    free(bytes);
    return code;
}

static char *next_line(char **rest)
{
    return *rest ? strsep(rest, "\n") : "";
}

static bool lies_in(struct box box, const struct raster *pixels)
{
    return (box.x | box.y | box.width | box.height) >= 0 && (int64_t)box.x + box.width <= pixels->width &&
           (int64_t)box.y + box.height <= pixels->height;
}

static bool parse_guide(char *text, const struct raster *pixels, struct sheet_guide *guide)
{
    copy_text(guide->view, sizeof guide->view, next_line(&text));
    char *focus = next_line(&text);
    guide->focus_x = (int)strtol(focus, &focus, 10);
    guide->focus_y = (int)strtol(focus, &focus, 10);
    for (guide->count = 0; text && guide->count < SHEET_PANELS_MAX; guide->count++) {
        struct sheet_panel *panel = &guide->panels[guide->count];
        int *const numbers[] = NUMBERS_OF(panel);
        char *line = next_line(&text);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            *numbers[i] = (int)strtol(line, &line, 10);
        copy_text(panel->title, sizeof panel->title, next_line(&text));
        copy_text(panel->note, sizeof panel->note, next_line(&text));
        if (!lies_in(panel->box, pixels) || !lies_in(panel->footer, pixels) || !panel->box.width ||
            !panel->box.height || panel->width <= 0 || panel->height <= 0)
            return false;
    }
    return guide->count > 0;
}

int sheet_read(const char *path, struct raster *pixels, struct sheet_guide *guide, struct error *err)
{
    struct input_file file;
    char text[GUIDE_BYTES];
    *pixels = (struct raster){0};
    if (input_file_open(&file, path, err))
        return error_prefix(err, "%s", path);
    bool failed = input_file_load(&file, err) ||
                  png_decode(file.bytes, file.size, pixels, &(struct png_comment){text, sizeof text}, err);
    guide->file_bytes = file.size;
    input_file_close(&file);
    if (failed)
        return error_prefix(err, "%s", path);
    if (raster_pixel_bytes(pixels) != 3 || !parse_guide(text, pixels, guide))
        return error_set(err, PARITY_EFORMAT, "%s is not a picture that parity drew", path);
    return PARITY_OK;
}
