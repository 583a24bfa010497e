/* Each panel is a picture of its own, so that the page can lay them out, and flip between them. Panels that
 * would not fit the sheet's share of the page are shrunk. What is left of the share then goes to patches:
 * squares at full size, where the two sides differ most, which the viewer lays over the shrunk panels. */
#include "report/suite_pictures.h"

#include <math.h>

#include "base/stated_limits.h"
#include "base/util.h"
#include "image/png_file.h"
#include "image/sheet.h"
#include "report/escape.h"

#define LEAST_SHARE_BYTES ((size_t)96 << 10)
#define SHRUNK_SHARE 0.75 /* of a sheet's bytes; patches get the rest */
#define PATCH_SIDE 64
#define FOCUS_MARGIN 16
#define MOST_PATCHES 64
#define FOOTER_WIDTH 512 /* at least, if it is shrunk */

struct piece {
    uint8_t *png;
    size_t size;
    struct box part; /* of its panel's box */
};

struct figures {
    struct raster pixels;
    struct sheet_guide guide;
    bool must_be_small;
    int shrink;
    size_t spent, patch_count;
    struct piece wholes[SHEET_PANELS_MAX], footers[SHEET_PANELS_MAX], patches[MOST_PATCHES][SHEET_PANELS_MAX];
};

struct picture_budget picture_budget_for(size_t sheets)
{
    size_t wanted = MAX(REPORT_USUAL_PICTURE_BYTES, sheets * LEAST_SHARE_BYTES);
    return (struct picture_budget){MIN(wanted, LIMIT_REPORT_PICTURE_BYTES), sheets};
}

static const uint8_t *pixel_in(const struct figures *figures, struct box box, int x, int y)
{
    return (const uint8_t *)figures->pixels.samples +
           3 * ((size_t)(box.y + y) * figures->pixels.width + box.x + x);
}

struct shrinking {
    const struct figures *figures;
    struct box box;
    int shrink;
};

static struct colour mean_colour(const void *context, int x, int y)
{
    const struct shrinking *from = context;
    int side = from->shrink, across = MIN(side, from->box.width - x * side),
        down = MIN(side, from->box.height - y * side);
    size_t sums[3] = {0}, count = (size_t)across * down;
    for (int row = 0; row < down; row++) {
        const uint8_t *bytes = pixel_in(from->figures, from->box, x * side, y * side + row);
        for (int i = 0; i < 3 * across; i++)
            sums[i % 3] += bytes[i];
    }
    return (struct colour){(sums[0] + count / 2) / count, (sums[1] + count / 2) / count,
                           (sums[2] + count / 2) / count};
}

static void piece_drop(struct figures *figures, struct piece *piece)
{
    figures->spent -= piece->size;
    free(piece->png);
    *piece = (struct piece){0};
}

/* Replaces the piece with that part of the box. */
static int cut(struct figures *figures, struct piece *piece, struct box box, struct box part, int shrink,
               struct error *err)
{
    struct shrinking from = {figures, {box.x + part.x, box.y + part.y, part.width, part.height}, shrink};
    struct box shrunk = {0, 0, (int)divide_up(part.width, shrink), (int)divide_up(part.height, shrink)};
    struct canvas canvas;
    piece_drop(figures, piece);
    if (canvas_init(&canvas, shrunk.width, shrunk.height, (struct colour){0}, err))
        return err->code;
    canvas_paint(&canvas, 0, 0, shrunk, 1, mean_colour, &from);
    int code =
        png_encode(&canvas, (struct png_options){figures->must_be_small}, &piece->png, &piece->size, err);
    canvas_finish(&canvas);
    piece->part = (struct box){part.x, part.y, shrunk.width * shrink, shrunk.height * shrink};
    figures->spent += piece->size;
    return code;
}

static struct box all_of(struct box box)
{
    return (struct box){0, 0, box.width, box.height};
}

static int cut_panels(struct figures *figures, struct error *err)
{
    for (size_t i = 0; i < figures->guide.count; i++) {
        struct box box = figures->guide.panels[i].box, footer = figures->guide.panels[i].footer;
        if (cut(figures, &figures->wholes[i], box, all_of(box), figures->shrink, err) ||
            (footer.width && footer.height && !figures->footers[i].png &&
             cut(figures, &figures->footers[i], footer, all_of(footer), MAX(1, footer.width / FOOTER_WIDTH),
                 err)))
            return err->code;
    }
    return PARITY_OK;
}

/* The file's size gives the first guess. */
static int fit_panels(struct figures *figures, size_t share, struct error *err)
{
    double excess = (double)figures->guide.file_bytes / (double)share;
    int most = MAX(figures->guide.panels[0].box.width, figures->guide.panels[0].box.height);
    figures->must_be_small = excess > 0.5;
    figures->shrink = MAX(1, (int)lround(sqrt(excess)));
    while (!cut_panels(figures, err)) {
        excess = (double)figures->spent / ((double)share * (figures->shrink > 1 ? SHRUNK_SHARE : 1));
        if (excess <= 1 || figures->shrink >= most / 16)
            return PARITY_OK;
        figures->shrink = MAX(figures->shrink + 1, (int)(figures->shrink * sqrt(excess)));
    }
    return err->code;
}

struct square {
    struct box part;
    uint64_t difference;
};

static int most_different_first(const void *a, const void *b)
{
    uint64_t first = ((const struct square *)a)->difference, second = ((const struct square *)b)->difference;
    return (first < second) - (first > second);
}

/* The one that holds the focus beats all, and then those near it. */
static uint64_t difference_in(const struct figures *figures, struct box part)
{
    const struct sheet_guide *guide = &figures->guide;
    const struct sheet_panel *sides = guide->panels;
    int64_t x = (int64_t)guide->focus_x * sides->box.width / sides->width - part.x,
            y = (int64_t)guide->focus_y * sides->box.height / sides->height - part.y;
    if (x >= -FOCUS_MARGIN && x < part.width + FOCUS_MARGIN && y >= -FOCUS_MARGIN &&
        y < part.height + FOCUS_MARGIN)
        return UINT64_MAX - (x < 0 || x >= part.width || y < 0 || y >= part.height);
    uint64_t sum = 0;
    for (int row = part.y; row < part.y + part.height; row++) {
        const uint8_t *a = pixel_in(figures, sides[0].box, part.x, row),
                      *b = pixel_in(figures, sides[1].box, part.x, row);
        for (int i = 0; i < 3 * part.width; i++)
            sum += (uint64_t)((a[i] - b[i]) * (a[i] - b[i]));
    }
    return sum;
}

static bool panels_line_up(const struct sheet_guide *guide)
{
    for (size_t i = 1; i < guide->count; i++)
        if (guide->panels[i].box.width != guide->panels->box.width ||
            guide->panels[i].box.height != guide->panels->box.height)
            return false;
    return guide->count > 1;
}

static int cut_patches(struct figures *figures, size_t share, struct error *err)
{
    const struct sheet_guide *guide = &figures->guide;
    struct box box = guide->panels->box;
    size_t count = 0;
    struct square *squares =
        calloc(divide_up(box.width, PATCH_SIDE) * divide_up(box.height, PATCH_SIDE), sizeof *squares);
    if (!squares)
        return error_no_memory(err);
    for (int y = 0; y < box.height; y += PATCH_SIDE) {
        for (int x = 0; x < box.width; x += PATCH_SIDE) {
            struct box part = {x, y, MIN(PATCH_SIDE, box.width - x), MIN(PATCH_SIDE, box.height - y)};
            squares[count] = (struct square){part, difference_in(figures, part)};
            count += squares[count].difference > 0;
        }
    }
    qsort(squares, count, sizeof *squares, most_different_first);
    int code = PARITY_OK;
    for (size_t n = 0; !code && n < MIN(count, MOST_PATCHES) && figures->spent <= share; n++) {
        for (size_t i = 0; !code && i < guide->count; i++)
            code = cut(figures, &figures->patches[n][i], guide->panels[i].box, squares[n].part, 1, err);
        figures->patch_count += figures->spent <= share;
    }
    free(squares);
    for (size_t i = 0; figures->patch_count < MOST_PATCHES && i < guide->count; i++)
        piece_drop(figures, &figures->patches[figures->patch_count][i]);
    return code;
}

static void print_base64(FILE *out, const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < size; at += 3) {
        size_t count = MIN(3, size - at);
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            putc_unlocked(i <= count ? digits[bits >> (18 - 6 * i) & 63] : '=', out);
    }
}

/* Ends an img tag. */
static void print_source(FILE *out, const struct piece *piece)
{
    fputs(" src=\"data:image/png;base64,", out);
    print_base64(out, piece->png, piece->size);
    fputs("\">\n", out);
}

/* data-box is its place in the picture's own pixels. */
static void print_placed(FILE *out, const struct sheet_panel *panel, const struct piece *piece)
{
    double across = (double)panel->width / panel->box.width, down = (double)panel->height / panel->box.height;
    fprintf(out, " data-box=\"%g %g %g %g\"", piece->part.x * across, piece->part.y * down,
            piece->part.width * across, piece->part.height * down);
    print_source(out, piece);
}

static void print_figure(FILE *out, const struct figures *figures, size_t index)
{
    const struct sheet_panel *panel = &figures->guide.panels[index];
    fprintf(out, "<figure data-size=\"%d %d\">\n<figcaption>", panel->width, panel->height);
    print_markup(out, panel->title);
    fputs("</figcaption>\n<img class=\"whole\" tabindex=\"0\" alt=\"", out);
    print_markup(out, panel->title);
    putc('"', out);
    print_placed(out, panel, &figures->wholes[index]);
    for (size_t n = 0; n < figures->patch_count; n++) {
        fputs("<img class=\"patch\" hidden alt=\"\"", out);
        print_placed(out, panel, &figures->patches[n][index]);
    }
    if (panel->note[0]) {
        fputs("<p>", out);
        print_markup(out, panel->note);
        fputs("</p>\n", out);
    }
    if (figures->footers[index].png) {
        fputs("<img class=\"footer\" alt=\"\"", out);
        print_source(out, &figures->footers[index]);
    }
    fputs("</figure>\n", out);
}

static void print_figures(FILE *out, const struct figures *figures)
{
    const struct sheet_guide *guide = &figures->guide;
    fprintf(out, "<div class=\"panels\" data-focus=\"%d %d\">\n", guide->focus_x, guide->focus_y);
    for (size_t i = 0; i < guide->count; i++)
        print_figure(out, figures, i);
    fputs("</div>\n<p class=\"view\">Pictures are ", out);
    print_markup(out, guide->view);
    putc('.', out);
    int width = (int)divide_up(guide->panels->box.width, figures->shrink);
    if (width < guide->panels->width)
        fprintf(out, " This page has them %d pixels wide, not %d%s.", width, guide->panels->width,
                figures->patch_count ? ", but for squares where they differ most" : "");
    fputs("</p>\n", out);
}

void print_sheet(FILE *out, const char *path, struct picture_budget *budget)
{
    struct figures figures = {0};
    struct error err;
    size_t share = MAX(budget->bytes / budget->sheets, 1);
    if (sheet_read(path, &figures.pixels, &figures.guide, &err) || fit_panels(&figures, share, &err) ||
        (figures.shrink > 1 && panels_line_up(&figures.guide) && cut_patches(&figures, share, &err))) {
        fputs("<p class=\"view\">There is no picture: ", out);
        print_markup(out, err.message);
        fputs("</p>\n", out);
    } else {
        print_figures(out, &figures);
    }
    budget->bytes -= MIN(figures.spent, share);
    budget->sheets--;
    for (size_t i = 0; i < SHEET_PANELS_MAX; i++) {
        free(figures.wholes[i].png);
        free(figures.footers[i].png);
        for (size_t n = 0; n < MOST_PATCHES; n++)
            free(figures.patches[n][i].png);
    }
    raster_finish(&figures.pixels);
}
