/* Whether pictures can be averaged or compared with each other. */
#ifndef PARITY_CTL_ALIKE_H
#define PARITY_CTL_ALIKE_H

#include <limits.h>

#include "image/picture.h"
#include "stats/accumulator.h"

/* A file that others must match. */
struct model {
    char path[PATH_MAX];    /* "" until there is one */
    struct picture picture; /* without its pixels */
    bool windows_differ;    /* and that has been said */
    /* What each layer that was asked for by name is called, on every side; "" until one has it. */
    char layer_names[PARITY_CHANNELS_MAX][PARITY_LAYER_NAME_MAX + 1];
    bool has_layers, has_stand_in; /* some EXR had those layers; some stood in for one */
};

struct colour_space colour_space_of(const struct picture *picture);
int check_same_space(const char *a_name, const struct picture *a, const char *b_name, const struct picture *b,
                     struct error *err);

/* Checks size and colour space. The picture becomes the model if it is the first, or says more of its colour.
 */
int model_admit(struct model *model, const char *path, const struct picture *picture, struct error *err);

/* A job's names cannot change, so files that are read after this give its names to the layers asked for. */
void model_adopt_names(struct model *model, const struct layers *job, const char *const *typed,
                       uint32_t count);

/* Checks that the picture has the same layers as another file, and puts them in that file's order. */
int align_layers(const char *other_path, const struct layers *other, const char *path,
                 struct picture *picture, struct error *err);

#endif
