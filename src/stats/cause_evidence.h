/* What causes are tried on: two views of the difference, of a size that does not grow with the picture.
 *
 * The size of a difference d is the weighted sum of d^2 less its variance, so that noise adds nothing on
 * average. A cause explains the share of that which goes once the cause is allowed for. */
#ifndef PARITY_STATS_CAUSE_EVIDENCE_H
#define PARITY_STATS_CAUSE_EVIDENCE_H

#include "stats/sides.h"

#define PATCH_SPOTS ((size_t)BLOCK_SIDE * BLOCK_SIDE)
#define MOST_CELLS 600
#define LONGEST_SHIFT 16
#define WINDOW_SIDE (BLOCK_SIDE + 2 * LONGEST_SHIFT)
#define CLEAR_SIZE 10    /* standard errors: a size that is told is then right to a fifth */
#define LEAST_NOISE 1e-6 /* relative: the rounding of floats */

/* A pixel, or the mean over a cell: here a square of any number of blocks. */
struct spot {
    struct reading of[2]; /* by enum side */
    double weight;
    double level, noise; /* the mean square and the variance around it, which set its weight */
    uint32_t x, y;       /* its top left */
    uint32_t pixels;     /* that are selected */
};

struct view {
    struct spot *spots;
    size_t count;
    /* Of patches. At a spacing of 2, a spot is a mean of 3x3 pixels with `smoothing` for weights. */
    int spacing;
    /* What turns each side's variances into the noise of the difference. Both are 0 if the sides share their
     * noise, as with equal seeds; what is left of it then counts as unexplained. */
    double noise_factor[2];
};

static const double smoothing[] = {0.25, 0.5, 0.25};

/* How well a changed copy of one side matches the other. */
struct fit {
    double before, after;     /* the size of the difference */
    double after_variance;    /* from its scatter over the spots */
    double chance;            /* the variance that noise alone gives it, at most */
    double left, light;       /* weighted sums of what is left, and of the other side */
    double explained_squares; /* of each spot's part in what it explains */
    double by_adding;         /* what it explains in the spots that it brightens */
    double size_variance;     /* of the change's size, times (before - after)^2 */
};

struct evidence {
    struct sides sides;
    struct view cells;   /* they cover the selection */
    struct view patches; /* the pixels of some blocks, PATCH_SPOTS to each */
    struct spot *spare;  /* room for evidence_smooth */
    uint32_t cell_side;
    double scale[3];       /* the test's size over the reference's: a first guess at a gain */
    double noise_change;   /* the test's variance for each sample over the reference's, beyond that scale */
    double test_share;     /* in a blend of both sides that weights may depend on */
    double dark;           /* a difference in what is darker than this is not taken relative to it */
    struct fit difference; /* over the patches, with nothing allowed for */
    double *scratch;       /* two values for each spot of a view */
    struct reading *readings; /* a window of WINDOW_SIDE */
};

size_t evidence_workspace_bytes(uint32_t width, uint32_t height);
void evidence_gather(struct evidence *evidence, struct sides sides, void *workspace);
/* The patches without their finest detail, which no interpolation can predict. */
struct view evidence_smooth(const struct evidence *evidence);

static inline double spot_difference(const struct spot *spot, size_t channel)
{
    return spot->of[SIDE_TEST].mean[channel] - spot->of[SIDE_REF].mean[channel];
}

/* The variance of that. */
static inline double spot_noise(const struct view *view, const struct spot *spot, size_t channel)
{
    return view->noise_factor[SIDE_REF] * spot->of[SIDE_REF].variance[channel] +
           view->noise_factor[SIDE_TEST] * spot->of[SIDE_TEST].variance[channel];
}

/* What it adds to the size of the difference. */
static inline double spot_size(const struct view *view, const struct spot *spot, size_t channel)
{
    double difference = spot_difference(spot, channel);
    return spot->weight * (difference * difference - spot_noise(view, spot, channel));
}

static inline size_t patch_count(const struct evidence *evidence)
{
    return evidence->patches.count / PATCH_SPOTS;
}

static inline const struct spot *patch_at(const struct evidence *evidence, size_t patch)
{
    return evidence->patches.spots + patch * PATCH_SPOTS;
}

/* Which of that many equal parts of a region's side a spot begins in. */
static inline size_t part_of(uint32_t place, uint32_t start, uint32_t extent, size_t parts)
{
    return parts * (MAX(place, start) - start) / extent;
}

/* Reorders the keys. */
void quartiles(double *keys, size_t count, double limits[3]);

static inline size_t quarter_of(double key, const double limits[3])
{
    return (size_t)(key > limits[0]) + (key > limits[1]) + (key > limits[2]);
}

void fit_add(struct fit *fit, const struct view *view, const struct spot *spot, enum side changed,
             const struct reading *copy);
/* The difference as it is. */
struct fit fit_nothing(const struct view *view);
/* What the change explains, with what is left raised by that many standard errors. */
double fit_share(const struct fit *fit, double errors);

/* With no size, and explaining nothing. */
parity_cause cause_of(parity_cause_kind kind, const char *form);

/* A cause, and how it fits the patches. One that was not found explains nothing. */
struct suspect {
    parity_cause cause;
    struct fit fit;
};

/* Sets what it explains, if that is surely the least share, over several spots, and its size is known. */
void suspect_weigh(struct suspect *suspect, double least_share);

#endif
