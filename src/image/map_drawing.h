/* What the parts of a heat map share. */
#ifndef PARITY_IMAGE_MAP_DRAWING_H
#define PARITY_IMAGE_MAP_DRAWING_H

#include <stdbool.h>

#include "base/util.h"
#include "image/canvas.h"
#include "image/heat_map.h"
#include "image/shading.h"

/* Lengths in units, which are dots of the font. */
#define GAP_UNITS 6
#define LINE_UNITS (CANVAS_GLYPH_HEIGHT + 3)
#define TITLE_UNITS (LINE_UNITS + 1)
#define BAR_UNITS 6
#define LEGEND_UNITS (BAR_UNITS + 6 + 3 * LINE_UNITS)
#define CAPTION_LINES 5

static const struct colour background = {24, 24, 28}, ink = {235, 235, 235}, faint = {160, 163, 172},
                           white = {255, 255, 255};

struct drawing {
    const struct heat_map *map;
    struct canvas canvas;
    int shrink, zoom, unit;
    struct box shrunk; /* the pictures, as given */
    struct shading shading;
};

/* Below, a panel is the place of one of the four pictures. A narrow picture fills only its left part. */

/* map_legend.c */
struct colour z_colour(const struct heat_map *map, float z);
struct colour difference_colour(const struct heat_map *map, float difference);
/* For what was not judged. */
struct colour hatched(int x, int y);
void draw_z_legend(struct drawing *drawing, struct box panel);
void draw_difference_legend(struct drawing *drawing, struct box panel);

/* map_regions.c */
void outline_regions(struct drawing *drawing, struct box panel);
void label_regions(struct drawing *drawing, struct box panel);
void mark_nonfinite(struct drawing *drawing, struct box panel, parity_rect pixel);

/* map_text.c */
void draw_layer_name(struct drawing *drawing, int left, int y);
void draw_title(struct drawing *drawing, struct box panel, const char *role, const char *name);
void draw_caption(struct drawing *drawing, int left, int y);

#endif
