/* Linear pictures, as renderers save them: EXR and PFM. Every error message names the file. */
#ifndef PARITY_IMAGE_PICTURE_H
#define PARITY_IMAGE_PICTURE_H

#include <stdbool.h>

#include "base/error.h"
#include "image/colour.h"
#include "image/name_list.h"

/* In the picture's pixels. It may reach outside them. */
struct window {
    int64_t x, y;
    uint32_t width, height;
};

/* What of an EXR was read, and what was not. Empty for other formats. */
struct channel_choice {
    char layer[512];           /* as --layer takes it; "" for plain channels */
    struct name_list channels; /* without the layer's name */
    struct name_list left_out; /* layers, and single channels of that layer or of none */
    bool has_smaller_levels;   /* of a mip map */
};

struct picture {
    uint32_t width, height;
    float *values;            /* packed, as base/layers.h says; may hold NaN and Inf */
    uint64_t samples;         /* per pixel, as the file records; 0 if it does not */
    const char *lossy;        /* the name of its lossy compression, static; else NULL */
    bool half, whole_numbers; /* some channel that was read is stored so */
    struct colour_label colour;
    struct window data; /* where the file has pixels; the rest is black */
    struct channel_choice choice;
};

/* layer may be NULL. Display-encoded files (PNG, JPEG, TIFF, some EXRs) are refused, with the reason. */
int picture_read(const char *path, const char *layer, struct picture *picture, struct error *err);
void picture_finish(struct picture *picture);

/* The part of the frame that the file has data for. */
struct window visible_data(const struct picture *picture);
/* Within the frame. */
bool data_windows_differ(const struct picture *a, const struct picture *b);
bool has_overscan(const struct picture *picture);
/* Whether every value in the file reached the picture, unchanged. */
bool is_wholly_judged(const struct picture *picture);

/* Atomically writes a float EXR with the channels R, G, B and variance.R, .G, .B (variance may be NULL). */
int picture_write_exr(const char *path, const struct picture *mean, const float *variance, struct error *err);

struct path_list {
    char **paths;
    size_t count;
};

/* Appends a file as it is, or a folder's EXR and PFM files in natural order. A folder with none is an error.
 */
int path_list_add_pictures(struct path_list *list, const char *path, struct error *err);
void path_list_finish(struct path_list *list);

/* A PNG, EXR or PFM as one byte a pixel: 1 where it is white, 0 where it is black or transparent.
 * The caller frees *mask. */
int mask_read(const char *path, uint8_t **mask, uint32_t *width, uint32_t *height, struct error *err);

#endif
