/* One test of every cell of the pyramid: on the values, or on their roots. */
#ifndef PARITY_STATS_SURVEY_H
#define PARITY_STATS_SURVEY_H

#include "stats/bounds.h"
#include "stats/regions.h"

#define WHOLE_SHARE 0.4 /* of a survey's false-alarm budget, for the whole picture's cell */

struct place {
    uint32_t level;
    size_t cell, channel;
};

struct survey {
    const struct hearing *hearing;
    const struct coverage *coverage;
    parity_result *result; /* gets the whole picture's figures, the scales and the regions */

    /* What it is run on. */
    struct estimate ref, test;
    double typical[3]; /* the median block's brightness */
    double alpha;      /* for each channel */
    double pass_z;     /* for all cells but the whole picture */
    double tolerance;
    double convexity;  /* a small cell's tolerance t becomes t (1 + convexity t) */
    double least_size; /* that a cell's tolerance and floor are shares of */
    bool rounded;
    double *rounding;      /* if so, the most that 16-bit floats can have moved each cell's difference */
    double whole_rounding; /* and the whole picture's, as a share */

    /* What it finds. */
    bool differs;
    bool any_change; /* some cell's estimate is off by more than the floor */
    double clarity;  /* the largest difference over its bound */
    struct place clearest;
    double excess; /* the blocker's bound over its tolerance */
    parity_blocker blocker;
    double abs_needed; /* the least absolute tolerance that admits every cell that blocks */

    double *scratch;
    double *explained; /* each cell's total difference that its marked descendants account for */
    struct mark *marks;
};

size_t survey_workspace_bytes(const struct grid *grid);
/* In this order. The caller fills in the estimates after the first, and the terms before the last. */
void survey_init(struct survey *survey, const struct hearing *hearing, const struct coverage *coverage,
                 char **workspace);
void survey_find_jumps(struct survey *survey, bool ref_is_noisy);
void survey_run(struct survey *survey);

/* A pass allows a cell's channel to be off by the product of these. */
double survey_brightness(const struct survey *survey, size_t cell, size_t channel);
double survey_tolerance(const struct survey *survey, size_t cell);
/* The first that a pass must cover. */
uint32_t survey_finest_level(const struct survey *survey);

struct boundaries survey_boundaries(const struct survey *survey, uint32_t level);
void survey_bounds(const struct survey *survey, struct boundaries boundaries, size_t first_cell, size_t cells,
                   struct bounds *bounds);

void survey_measure_regions(const struct survey *survey);
/* As in a query; takes NULL. */
void survey_map(const struct survey *survey, float *z_map);

#endif
