/* A renderer whose seed leaves some of its random numbers alone, such as the positions in a pixel or the
 * wavelengths. Pixels that hang on those alone are frozen: every batch has the same error in them. */
#ifndef PARITY_STATS_FROZEN_H
#define PARITY_STATS_FROZEN_H

#include "stats/hearing.h"

/* Of a comparison. It reads some hundreds of blocks' pixels. */
void warn_of_frozen_pixels(const struct hearing *hearing);

#endif
