#include "golden/tile.h"

#include <stdlib.h>

#include "base/util.h"
#include "image/srgb.h"

int tile_source_init(struct tile_source *source, const struct raster *raster, struct error *err)
{
    int width = (int)raster->width, height = (int)raster->height;
    *source = (struct tile_source){raster, MAX(SSIM_WINDOW - width, 0) / 2, MAX(SSIM_WINDOW - height, 0) / 2,
                                   MAX(width, SSIM_WINDOW), MAX(height, SSIM_WINDOW)};
    if (raster->type == SAMPLE_FLOAT)
        return PARITY_OK;
    size_t white = raster->type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    source->linear_table = malloc((white + 1) * sizeof *source->linear_table);
    if (!source->linear_table)
        return error_no_memory(err);
    for (size_t value = 0; value <= white; value++)
        source->linear_table[value] = (float)linear_from_srgb((double)value / (double)white);
    return PARITY_OK;
}

void tile_source_finish(struct tile_source *source)
{
    free(source->linear_table);
}

static const uint8_t *stored_at(const struct raster *raster, int x, int y)
{
    return (const uint8_t *)raster->samples + ((size_t)y * raster->width + x) * raster_pixel_bytes(raster);
}

/* Inlined with a constant type, which leaves no branch in the loop. */
static inline void load_run(struct tile *tile, int row, int first, int count,
                            const struct tile_source *source, const void *stored, enum sample_type type)
{
    size_t channels = source->raster->channels;
    const float *table = source->linear_table, *floats = stored;
    const uint8_t *bytes = stored;
    const uint16_t *words = stored;
    for (size_t channel = 0; channel < channels; channel++) {
        float *level = &tile->level[channel][row][first], *linear = &tile->linear[channel][row][first];
        for (size_t x = 0, at = channel; x < (size_t)count; x++, at += channels) {
            if (type == SAMPLE_FLOAT) {
                linear[x] = floats[at];
                level[x] =
                    (float)(WHITE_LEVEL * (channel == ALPHA ? floats[at] : srgb_from_linear(floats[at])));
            } else {
                int value = type == SAMPLE_U8 ? bytes[at] : words[at];
                linear[x] = table[value];
                level[x] = (float)(type == SAMPLE_U8 ? value * LEVELS_PER_STEP : value);
            }
        }
    }
    for (int x = first; channels == 3 && x < first + count; x++) {
        tile->level[ALPHA][row][x] = WHITE_LEVEL;
        tile->linear[ALPHA][row][x] = 1;
    }
}

void tile_load(struct tile *tile, const struct tile_source *source, int left, int top)
{
    const struct raster *raster = source->raster;
    int columns = MIN(TILE_COLUMNS, source->width - left), rows = MIN(TILE_ROWS, source->height - top);
    int run = raster->width < SSIM_WINDOW ? 1 : columns;
    for (int row = 0; row < rows; row++) {
        for (int column = 0; column < columns; column += run) {
            int x = MAX(0, MIN(left + column - source->pad_left, (int)raster->width - 1));
            int y = MAX(0, MIN(top + row - source->pad_top, (int)raster->height - 1));
            if (raster->type == SAMPLE_U8)
                load_run(tile, row, column, run, source, stored_at(raster, x, y), SAMPLE_U8);
            else if (raster->type == SAMPLE_U16)
                load_run(tile, row, column, run, source, stored_at(raster, x, y), SAMPLE_U16);
            else
                load_run(tile, row, column, run, source, stored_at(raster, x, y), SAMPLE_FLOAT);
        }
    }
}

/* The gap from a half float of this size to the next: its power of two, over 2^10. */
static inline float half_step(float size)
{
    const uint32_t exponent_mask = 0x7f800000;
    uint32_t bits;
    memcpy(&bits, &size, sizeof bits);
    bits &= exponent_mask;
    memcpy(&size, &bits, sizeof size);
    return MAX(size, 0x1p-14f) * 0x1p-10f;
}

void tile_undo_half_rounding(struct tile *restrict tile, const struct tile *restrict other)
{
    for (int channel = 0; channel < 3; channel++) {
        for (int row = 0; row < TILE_ROWS; row++) {
            for (int x = 0; x < TILE_STRIDE; x++) {
                float a = tile->linear[channel][row][x], b = other->linear[channel][row][x];
                float ours = tile->level[channel][row][x], theirs = other->level[channel][row][x];
                bool is_rounding = fabsf(a - b) <= half_step(MIN(fabsf(a), fabsf(b)));
                tile->level[channel][row][x] = is_rounding ? theirs : ours;
            }
        }
    }
}

bool tiles_stored_alike(const struct tile_source *a, const struct tile_source *b, int left, int top)
{
    const struct raster *first = a->raster, *second = b->raster;
    if (first->type != second->type || first->channels != second->channels)
        return false;
    size_t bytes = MIN(TILE_COLUMNS, (int)first->width - left) * raster_pixel_bytes(first);
    for (int y = top; y < MIN(top + TILE_ROWS, (int)first->height); y++)
        if (memcmp(stored_at(first, left, y), stored_at(second, left, y), bytes) != 0)
            return false;
    return true;
}
