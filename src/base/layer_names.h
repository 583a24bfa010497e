/* Whether two names are one layer's. A name is parts between dots, as in ViewLayer.DiffCol, and a pass that
 * Blender 5 renamed answers to both its names. */
#ifndef PARITY_BASE_LAYER_NAMES_H
#define PARITY_BASE_LAYER_NAMES_H

#include <stdbool.h>

bool layer_names_are_same(const char *one, const char *other);
/* In any case, and by whole parts. A name ends with itself. */
bool layer_name_ends_with(const char *name, const char *end);

#endif
