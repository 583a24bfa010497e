/* The two sides of a question as plain pictures of means, with the variance of each. It hides whether a side
 * is a job, a finished picture or a furnace's value, and whose noise it has. */
#ifndef PARITY_STATS_SIDES_H
#define PARITY_STATS_SIDES_H

#include "stats/hearing.h"

struct reading {
    double mean[3], variance[3];
};

struct side_reader {
    const struct plane *means; /* NULL: `constant` everywhere */
    const struct plane *noise; /* NULL if it has none */
    double constant[3];
    double variance_scale; /* of that plane's M2 */
    double dof;            /* of a pixel's variance */
    double gain[3];        /* multiplies what is read */
};

struct sides {
    const struct grid *grid;
    const struct selection *selection;
    struct side_reader of[2]; /* by enum side */
};

struct sides sides_of(const parity_question *question, const struct plane *ref, const struct plane *test,
                      const struct selection *selection);

struct window {
    int x, y, width, height;
};

/* Fills rows of readings. Outside the picture, its nearest pixel stands in. */
void side_read(const struct sides *sides, enum side side, struct window window, struct reading *readings);
/* Adds both sides' sums over the selected pixels of a run of blocks. Returns how many pixels there are. */
double sides_add_blocks(const struct sides *sides, uint32_t column, uint32_t row, uint32_t count,
                        struct reading sums[2]);

/* The variance of a block's mean over what independent pixels would give; 1 unless it clearly is not. */
double side_correlation(const struct sides *sides, enum side side);

/* False for a job whose one batch cannot show it. Its variances are read as 0. */
static inline bool sides_know_noise(const struct sides *sides)
{
    return !isnan(sides->of[SIDE_REF].variance_scale + sides->of[SIDE_TEST].variance_scale);
}

/* For each pixel; 0 for a side whose noise is not its own. */
static inline double side_samples(const struct sides *sides, enum side side)
{
    const struct side_reader *reader = &sides->of[side];
    return reader->noise && reader->noise == reader->means ? (double)reader->noise->job->weights.total : 0;
}

static inline enum side other_side(enum side side)
{
    return side == SIDE_REF ? SIDE_TEST : SIDE_REF;
}

#endif
