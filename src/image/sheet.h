/* A sheet is a PNG of labelled panels: a diff picture or a heat map. Its comment is a guide to the panels, by
 * which a page can lay them out for itself. */
#ifndef PARITY_IMAGE_SHEET_H
#define PARITY_IMAGE_SHEET_H

#include "image/canvas.h"
#include "image/raster.h"

#define SHEET_PANELS_MAX 6

/* Each text, here and in the guide, is one line. */
struct sheet_panel {
    int width, height; /* of the picture that it shows */
    struct box box;    /* where that is in the sheet, at any scale */
    struct box footer; /* its legend or its magnified strip; may be empty */
    char title[48];
    char note[144]; /* on the footer */
};

/* The first two panels, if there are two, show the two sides. */
struct sheet_guide {
    char view[256];       /* how values became colours */
    int focus_x, focus_y; /* the pixel of the picture to look at first */
    size_t file_bytes;    /* set by sheet_read */
    size_t count;
    struct sheet_panel panels[SHEET_PANELS_MAX];
};

/* Replaces the file atomically. */
int sheet_write(const char *path, const struct canvas *canvas, const struct sheet_guide *guide,
                struct error *err);
/* The pixels are 8-bit RGB, and every box lies inside them. raster_finish is safe after a failure too. */
int sheet_read(const char *path, struct raster *pixels, struct sheet_guide *guide, struct error *err);

#endif
