/* The bridge to OpenEXR's C++ library, whose C interfaces misread or round some files. */
#ifndef PARITY_IMAGE_EXR_H
#define PARITY_IMAGE_EXR_H

#include "image/input_file.h"
#include "image/picture.h"

/* With channels NULL, reads RGB. Otherwise alpha is kept, if the layer has it, as a fourth float of each
 * pixel in picture->values, and *channels becomes 3 or 4. Messages name no file. */
int exr_read(const struct input_file *file, const char *layer, struct picture *picture, unsigned *channels,
             struct error *err);

#endif
