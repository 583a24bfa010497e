/* FLIP's filters. Each is separable, or a sum of two that are, so it runs down and then across. */
#ifndef PARITY_GOLDEN_FLIP_FILTERS_H
#define PARITY_GOLDEN_FLIP_FILTERS_H

#include "base/stated_limits.h"

/* The widest filter reaches 0.135 degrees. */
#define FLIP_MOST_RADIUS (LIMIT_MOST_PPD / 7)

/* weights[k] is for the pixel k places on. The one k places back has the same, negated in the edge filter. */
struct flip_filter {
    int radius;
    float weights[FLIP_MOST_RADIUS + 1];
};

struct flip_filters {
    int radius; /* the largest */
    /* The eye's blur in each opponent channel. That of blue-yellow is the sum of its two. */
    struct flip_filter achromatic, red_green, blue_yellow[2];
    /* A Gaussian, and its first and second derivatives. */
    struct flip_filter smooth, edge, point;
};

void flip_filters_init(struct flip_filters *filters, double ppd);

#endif
