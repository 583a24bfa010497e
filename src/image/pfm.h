#ifndef PARITY_IMAGE_PFM_H
#define PARITY_IMAGE_PFM_H

#include "image/picture.h"

/* Decodes any bytes safely. Messages name no file. After success, call picture_finish. */
int pfm_decode(const uint8_t *bytes, size_t size, struct picture *picture, struct error *err);

#endif
