/* A TIFF of floats is read as an EXR is, and one of integers as a PNG is. Messages name no file. */
#ifndef PARITY_IMAGE_TIFF_H
#define PARITY_IMAGE_TIFF_H

#include "image/input_file.h"
#include "image/raster.h"

/* False if it is too damaged to tell; tiff_read_floats then says so. */
bool tiff_holds_integers(const struct input_file *input);

/* The caller finishes the picture even after a failure. */
int tiff_read_floats(const struct input_file *input, const struct layer_request *request,
                     struct picture *picture, struct error *err);
int tiff_read_integers(const struct input_file *input, struct raster *raster, struct error *err);

#endif
