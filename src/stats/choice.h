/* Which layers a question is about, and which of the reference's each is set against. */
#ifndef PARITY_STATS_CHOICE_H
#define PARITY_STATS_CHOICE_H

#include "stats/query.h"

struct chosen_layer {
    uint8_t ref, test;
    bool required; /* for a pass */
};

/* The main layer comes first, or else the first that was named. */
struct choice {
    uint32_t count;
    struct chosen_layer items[PARITY_CHANNELS_MAX];
};

/* Notes in the findings what it leaves out. */
int choose_layers(const struct query *query, struct choice *choice, struct findings *findings,
                  struct error *err);

/* A plain picture stands for a layer of the other side, which then gives the names. */
struct named_layer {
    const struct layers *layers;
    uint32_t index;
    const char *name;
    uint32_t channels;
};
struct named_layer chosen_name(const struct query *query, const struct chosen_layer *chosen);

#endif
