/* One side of the sequential method: what its pushes say about each cell of the pyramid. */
#ifndef PARITY_STATS_ESTIMATE_H
#define PARITY_STATS_ESTIMATE_H

#include "stats/hearing.h"

/* The cells that are judged: those with a wholly selected block. */
struct coverage {
    const struct grid *grid;
    bool everything;
    double *pixels;                  /* in each cell's wholly selected blocks; one value a cell */
    size_t peers[PARITY_SCALES_MAX]; /* cells with any, on each level */
    uint32_t top;                    /* the first level with just one */
    size_t whole;                    /* that cell */
};

void coverage_init(struct coverage *coverage, const struct grid *grid, const struct selection *selection,
                   double *pixels);

#define ESTIMATE_ARRAYS 8

/* Each array is over the grid. */
struct estimate {
    double *mean;
    double *variance;    /* of that mean */
    double *independent; /* the same, were pixels independent */
    double *dof;
    double *third;     /* the mean's third cumulant */
    double *step;      /* how far one sample moves the mean */
    double *up, *down; /* and one rare event, once estimate_jumps has run */
    double looks;      /* samples over those of the lightest push */
    double peak;       /* the largest typical pixel value of any cell, whatever max_sample says */
};

void estimate_take(struct estimate *estimate, const struct grid *grid, char **workspace);

void estimate_constant(struct estimate *estimate, const struct coverage *coverage, const double value[3]);
void estimate_plane(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage,
                    const parity_question *question);
/* Of the fourth roots, whose pixels have no variances: `independent` repeats `variance`. */
void estimate_roots(struct estimate *estimate, const struct plane *plane, const struct coverage *coverage);
/* As if ref were exact and test had all the noise of their matched groups' differences. scratch is an array
 * over the grid. */
void estimate_pairs(struct estimate *ref, struct estimate *test, const struct hearing *hearing,
                    const struct coverage *coverage, double *scratch);

/* Fills an array over the grid with how far rounding can have moved each cell's difference. */
void estimate_rounding(double *rounding, const struct hearing *hearing, const struct coverage *coverage,
                       double *scratch);

size_t jumps_scratch_doubles(const struct grid *grid);
/* Sets `up` and `down` to the jumps that the skew shows, or the step. bright is each cell's brightness over
 * the typical block's, at least 1. */
void estimate_jumps(struct estimate *estimate, const struct coverage *coverage, const double *bright,
                    double *scratch);

/* a / b, or 0 where b is not positive. */
static inline double ratio_or_zero(double a, double b)
{
    double ratio = a / b; /* either way, so that loops vectorise */
    return b > 0 ? ratio : 0;
}

#endif
