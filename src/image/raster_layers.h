/* The layers of a file that are to be judged, each as a raster with its own alpha. */
#ifndef PARITY_IMAGE_RASTER_LAYERS_H
#define PARITY_IMAGE_RASTER_LAYERS_H

#include "image/raster.h"

struct raster_layer {
    char name[EXR_FULL_NAME_BYTES]; /* "" for the file's one picture */
    uint32_t layer, first, width;   /* its channels among `all` */
    int alpha;                      /* a layer of `all`, or -1 */
};

struct raster_layers {
    const char *path;
    bool wants_all;
    size_t count;
    struct raster_layer *items;
    struct picture all; /* the layers, if all were asked for: one pass over the file reads them */
};

/* Takes the request's names and `all`, which here means ids and variances too. A layer of other than 1 or 3
 * channels is then one grey layer for each. Messages name the file. Finishing is safe after a failure too. */
int raster_layers_open(struct raster_layers *layers, const char *path, const struct layer_request *request,
                       struct error *err);
int raster_layers_read(const struct raster_layers *layers, size_t index, struct raster *raster,
                       struct error *err);
/* Its index; the count if there is none. */
size_t raster_layers_find(const struct raster_layers *layers, const char *name);
void raster_layers_finish(struct raster_layers *layers);

#endif
