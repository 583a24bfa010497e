/* Linear pictures, as renderers save them: EXR, PFM and float TIFF. Every error message names the file. */
#ifndef PARITY_IMAGE_PICTURE_H
#define PARITY_IMAGE_PICTURE_H

#include <stdbool.h>

#include "base/layers.h"
#include "image/colour.h"
#include "image/name_list.h"

/* In the picture's pixels. It may reach outside them. */
struct window {
    int64_t x, y;
    uint32_t width, height;
};

#define BATCH_FORMATS "EXR, PFM or float TIFF"

#define EXR_FULL_NAME_BYTES 512   /* a part's name, a dot and a channel's */
#define VARIANCE_LAYER "variance" /* an export's channel C has its variance in variance.C */

/* What to read of a file. All zero asks for its one picture, as plain RGB. */
struct layer_request {
    const char *const *names; /* as --layer takes them */
    uint32_t count;
    bool all;           /* and every other layer that is a mean of samples */
    bool beyond_means;  /* and with `all`, ids and variances too */
    bool may_stand_in;  /* a file with just one plain picture may stand for the one layer named */
    bool with_variance; /* an export gives its variance, and with no names all its layers */
    bool as_raster;     /* one picture, with its alpha, if it has one, as each pixel's fourth value */
    /* May be NULL. What each named layer is to be called. Where that is "", it gets the file's plain name. */
    char (*known_as)[PARITY_LAYER_NAME_MAX + 1];
};

/* What of an EXR or TIFF was read, and what was not. Empty for other formats. */
struct channel_choice {
    char layer[EXR_FULL_NAME_BYTES]; /* as --layer takes it; "" for plain channels, or for several layers */
    struct name_list channels;       /* without the layer's name; or those layers */
    struct name_list left_out;       /* layers, and single channels of that layer or of none */
    bool of_all_layers;              /* so what is left out is no mean of samples */
    bool stands_in;                  /* for a layer that the file does not have */
    bool has_variance;               /* the file has one for all that was read */
    bool has_alpha;                  /* in a raster */
    bool has_smaller_levels;         /* of a mip map */
};

/* A layer's spread, as stats/given.h defines it. */
struct spread {
    double *values;
    size_t count;
};

/* What an export holds besides its mean. */
struct export_record {
    float *variance;        /* of the mean, packed like it; else NULL */
    struct spread *spreads; /* NULL, or one for each layer */
    char history[512];      /* of the job; may be "" */
};

struct picture {
    uint32_t width, height;
    float *values;            /* packed, as base/layers.h says; may hold NaN and Inf */
    uint64_t samples;         /* per pixel, as the file records; 0 if it does not */
    struct layers *layers;    /* NULL: plain */
    const char *lossy;        /* the name of its lossy compression, static; else NULL */
    bool half, whole_numbers; /* some channel that was read is stored so */
    struct colour_label colour;
    struct window data; /* where the file has pixels; the rest is black */
    struct channel_choice choice;
    struct export_record exported;
};

/* Display-encoded files (PNG, JPEG, integer TIFF, some EXRs) are refused, with the reason. */
int picture_read(const char *path, const struct layer_request *request, struct picture *picture,
                 struct error *err);
/* Safe after a failed read too. */
void picture_finish(struct picture *picture);
void picture_drop_spreads(struct picture *picture);
/* A copy that owns nothing: no pixels, and no layers. */
struct picture picture_metadata(const struct picture *picture);

size_t picture_values(const struct picture *picture);

/* Where a layer's channel starts among the values, and its step from pixel to pixel. */
struct value_place {
    size_t first, stride;
};
struct value_place picture_place(const struct picture *picture, uint32_t layer, uint32_t channel);

/* Turns a lone scalar layer into three equal channels. Leaves any other picture as it is. */
int picture_make_grey(struct picture *picture, struct error *err);

/* The part of the frame that the file has data for. */
struct window visible_data(const struct picture *picture);
/* Within the frame. */
bool data_windows_differ(const struct picture *a, const struct picture *b);
bool has_overscan(const struct picture *picture);
/* Whether every value in the file reached the picture, unchanged. */
bool is_wholly_judged(const struct picture *picture);

/* Atomically writes a float EXR, whose layers read back as they are. A lone one of 1 or 3 channels is R, G
 * and B. */
int picture_write_exr(const char *path, const struct picture *picture, struct error *err);

struct path_list {
    char **paths;
    size_t count;
};

bool is_folder(const char *path);
/* Appends a file as it is, or a folder's batches in natural order: its EXR and PFM files, or without any its
 * float TIFFs. A folder with none is an error. */
int path_list_add_pictures(struct path_list *list, const char *path, struct error *err);
void path_list_finish(struct path_list *list);

/* A picture as one byte a pixel: 1 where it is white, 0 where it is black or transparent.
 * The caller frees *mask. */
int mask_read(const char *path, uint8_t **mask, uint32_t *width, uint32_t *height, struct error *err);

#endif
