/* Everything known about one picture being estimated: one ledger, and a list of planes. It belongs to one
 * thread at a time, or to any number that only read. */
#ifndef PARITY_STATS_ACCUMULATOR_H
#define PARITY_STATS_ACCUMULATOR_H

#include "base/layers.h"
#include "stats/effort.h"
#include "stats/ledger.h"
#include "stats/pairs.h"
#include "stats/plane.h"
#include "stats/running.h"

struct colour_space {
    uint32_t known;
    float chromaticities[8];
    char id[LIMIT_COLOUR_ID +
            1]; /* an EXR's colorInteropID, or "". It decides unless both sides have chromaticities */
};

/* Fills in whatever `into` does not know yet. */
void colour_adopt(struct colour_space *into, const struct colour_space *other);

/* Pushes that went wrong, or that weaken a verdict. */
struct incidents {
    uint64_t nonfinite, torn, repeated, lossy;
    uint64_t cancelled; /* values, over all pushes of sums */
    uint64_t coarse;    /* steps of a running average that its floats could hardly hold */
};

/* A finished picture takes no pushes, and its planes hold variances and third cumulants in place of M2 and
 * M3. */
struct noise {
    parity_noise origin;
    bool has_spread;   /* a picture's cells have their own moments, and not those of independent pixels */
    double dof, looks; /* a picture's, as in spread_scales */
};

/* For one that was read from a file. */
bool noise_is_possible(const struct noise *noise);

struct accumulator {
    struct grid grid;
    parity_kind kind;
    struct noise noise;
    bool sealed;
    bool half; /* some push had been rounded to 16-bit floats */
    struct colour_space colour;
    struct weights weights; /* of the pushes, in samples per pixel */
    /* The same of those in the roots, and the samples in each fold. Both lack the pushes of a format 1 file.
     */
    struct weights root_weights;
    uint64_t fold_samples[FOLDS];
    struct effort effort;
    uint64_t scatter_steps; /* the degrees of freedom of its planes' increments' scatter */
    struct incidents incidents;
    char first_nonfinite[160]; /* the first refusal's count and place, as text */
    struct ledger ledger;
    struct trail trail;
    struct anchors anchors;
    struct pairs *pairs; /* NULL until a push has an index */

    const struct kernels *kernels;

    const struct layers *layers; /* the main one first: milestones and the trail follow its first plane */
    uint32_t plane_count;
    struct plane planes[];
};

/* Here and in a push, layers may be NULL for a plain picture. */
int accumulator_create(uint32_t width, uint32_t height, parity_kind kind, const struct layers *layers,
                       struct accumulator **accumulator, struct error *err);
void accumulator_destroy(struct accumulator *accumulator);

/* Memory: of a new accumulator, and of this one now. */
size_t accumulator_bytes_for(uint32_t width, uint32_t height, const struct layers *layers);
size_t accumulator_bytes(const struct accumulator *accumulator);

static inline bool is_picture(const struct accumulator *accumulator)
{
    return accumulator->noise.origin != PARITY_NOISE_MEASURED;
}

/* Refuses a picture, to which nothing can be added. */
int check_takes_samples(const char *name, const struct accumulator *accumulator, struct error *err);

/* A layer's first plane. Its others follow it. */
const struct plane *accumulator_layer(const struct accumulator *accumulator, uint32_t layer);

/* A pair group has the block sums of each plane in turn: this many blocks, and a plane's from this one on. */
static inline size_t accumulator_blocks(const struct accumulator *accumulator)
{
    return accumulator->plane_count * accumulator->grid.blocks;
}

static inline size_t first_paired_block(const struct plane *plane)
{
    return (size_t)(plane - plane->job->planes) * plane->job->grid.blocks;
}

/* Pushes without a pair index are dealt in turn. */
static inline size_t fold_of_push(const struct accumulator *accumulator, int64_t pair_index)
{
    return (pair_index >= 0 ? (uint64_t)pair_index : accumulator->root_weights.count) % FOLDS;
}

/* Where a merge puts one of other's folds: where its pushes would have gone, had they come to `into`. */
static inline size_t merged_fold(const struct accumulator *into, const struct accumulator *other, size_t fold)
{
    return pair_groups_filled(other->pairs) ? fold : (into->root_weights.count + fold) % FOLDS;
}

/* Errors that give both sides, which the caller names. */
int check_same_size(const char *a_name, const struct grid *a, const char *b_name, uint32_t b_width,
                    uint32_t b_height, struct error *err);
int check_same_colour(const char *a_name, const struct colour_space *a, const char *b_name,
                      const struct colour_space *b, struct error *err);
int check_same_kind(const char *a_name, parity_kind a, const char *b_name, parity_kind b, struct error *err);

/* A pixel's independent observations: batches, or the samples inside sums. */
uint64_t observation_count(parity_kind kind, const struct weights *weights);
/* The degrees of freedom of its M2. */
double pixel_dof(parity_kind kind, const struct weights *weights);
/* Turns a pixel's M2 into the variance of its mean. NaN below two observations. */
double variance_scale(parity_kind kind, const struct weights *weights);
/* The same for a job as it is, pictures included, and its cells' scales. */
double pixel_variance_scale(const struct accumulator *accumulator);
struct spread_scales accumulator_spread(const struct accumulator *accumulator);

/* As plane_get_row, with the variance of each mean in place of M2. */
void plane_estimate_row(const struct plane *plane, uint32_t y, double *mean, double *variance);

/* Records the present, given the weights and the whole picture's totals. */
void accumulator_add_milestone(struct accumulator *accumulator, const struct weights *weights,
                               const struct band_report *totals, double time);

/* All but the job's name and idle time. */
void accumulator_status(const struct accumulator *accumulator, parity_status *status);

/* Stays the same as pushes are added, and through a file. It changes with the first that spoils the job. */
uint64_t accumulator_identity(const struct accumulator *accumulator);

/* Adds other's pushes to into, or changes nothing. A source or pair index in both is refused. */
int accumulator_merge(struct accumulator *into, const struct accumulator *other, struct error *err);

#endif
