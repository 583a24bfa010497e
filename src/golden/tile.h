/* A cache-sized piece of a picture, in one form whatever the file stored. */
#ifndef PARITY_GOLDEN_TILE_H
#define PARITY_GOLDEN_TILE_H

#include "image/raster.h"

#define SSIM_WINDOW 11

/* A tile owns these pixels, and the SSIM windows whose top left corners they are. */
#define TILE_WIDTH 128
#define TILE_HEIGHT 32
/* It also holds the rest of those windows; its rows are padded to whole vectors. */
#define TILE_COLUMNS (TILE_WIDTH + SSIM_WINDOW - 1)
#define TILE_ROWS (TILE_HEIGHT + SSIM_WINDOW - 1)
#define TILE_STRIDE 144

/* Levels run from 0 to 65535, so that both 8-bit and 16-bit values are exact in a float. */
#define WHITE_LEVEL 65535
#define LEVELS_PER_STEP 257
#define ALPHA 3

struct tile {
    _Alignas(64) float level[4][TILE_ROWS][TILE_STRIDE]; /* display-encoded R, G and B, then alpha */
    float linear[4][TILE_ROWS][TILE_STRIDE];             /* equal only where the stored values are */
};

/* A picture with a side shorter than the window is padded to it, evenly, by repeating its edge pixels. */
struct tile_source {
    const struct raster *raster;
    int pad_left, pad_top;
    int width, height;   /* padding included */
    float *linear_table; /* for each stored integer */
};

int tile_source_init(struct tile_source *source, const struct raster *raster, struct error *err);
void tile_source_finish(struct tile_source *source);

/* (left, top) is in the padded picture. What lies past that picture's edge is left as it was. */
void tile_load(struct tile *tile, const struct tile_source *source, int left, int top);
/* Where a colour is within one step of a half float of the other tile's, gives it that one's level. */
void tile_undo_half_rounding(struct tile *restrict tile, const struct tile *restrict other);
/* True only if the two tiles there would be equal. Much quicker than loading them. */
bool tiles_stored_alike(const struct tile_source *a, const struct tile_source *b, int left, int top);

#endif
