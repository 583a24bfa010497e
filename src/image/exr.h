/* The bridge to OpenEXR's C++ library, whose C interfaces misread or round some files. */
#ifndef PARITY_IMAGE_EXR_H
#define PARITY_IMAGE_EXR_H

#include "image/input_file.h"
#include "image/picture.h"

/* The caller finishes the picture even after a failure. Messages name no file. */
int exr_read(const struct input_file *file, const struct layer_request *request, struct picture *picture,
             struct error *err);

#endif
