/* Makes templates from some folds of a window, and projects the other folds' difference on them. */
#ifndef PARITY_STATS_PATTERN_SCORES_H
#define PARITY_STATS_PATTERN_SCORES_H

#include "stats/pattern_place.h"
#include "stats/pattern_window.h"

enum template {
    /* Learned from the difference. */
    TEMPLATE_FINE,
    TEMPLATE_WIDE,
    /* Made from the picture. */
    TEMPLATE_BLUR,
    TEMPLATE_SHIFT_X,
    TEMPLATE_SHIFT_Y,
    /* The blur template of half the difference, which has the same noise and none of the picture. */
    TEMPLATE_ECHO,
    TEMPLATES
};

/* Sums over the points, for one template and the group that it was made without. With w a point's weight: */
struct template_sums {
    double scores[FOLDS / GROUPS]; /* w x each held fold's difference */
    double norm;                   /* w x the template */
    double second, third;          /* powers of w x the group's mean difference */
    double steps;                  /* (w x what one sample can move a point)^2 */
    double largest;                /* |w|, at its largest */
    double floor;                  /* |w| x floor */
};

struct pattern_sums {
    struct template_sums templates[TEMPLATES][GROUPS];
    struct footprint footprint;
};

size_t scoring_bytes(void);
void score_window(const struct fold_window *window, const struct pattern_sides *sides, void *room,
                  struct pattern_sums *sums);

#endif
