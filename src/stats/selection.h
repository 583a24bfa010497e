/* The pixels that a question is about: those in its region and its mask. */
#ifndef PARITY_STATS_SELECTION_H
#define PARITY_STATS_SELECTION_H

#include <stdbool.h>

#include "base/error.h"
#include "stats/grid.h"

struct selection {
    parity_rect region;
    const uint8_t *mask; /* may be NULL */
    uint32_t width;
    uint64_t pixels;
    bool everything;
};

/* Refuses a region outside the picture, a mask of another size, and a selection of nothing. */
int selection_init(struct selection *selection, const parity_question *question, const struct grid *grid,
                   struct error *err);

static inline bool selection_has(const struct selection *selection, uint32_t x, uint32_t y)
{
    const parity_rect *region = &selection->region;
    return x - region->x < region->width && y - region->y < region->height &&
           (!selection->mask || selection->mask[(size_t)y * selection->width + x]);
}

/* Without width or height if they do not meet. */
static inline parity_rect rect_overlap(parity_rect a, parity_rect b)
{
    uint32_t x = MAX(a.x, b.x), y = MAX(a.y, b.y), right = MIN(a.x + a.width, b.x + b.width),
             bottom = MIN(a.y + a.height, b.y + b.height);
    return x < right && y < bottom ? (parity_rect){x, y, right - x, bottom - y} : (parity_rect){0};
}

/* Whether every pixel of the 8x8 block is selected. */
bool selection_covers(const struct selection *selection, const struct grid *grid, uint32_t x, uint32_t y);

#endif
