/* Everything known about one picture being estimated. It belongs to one thread at a time, or to any
 * number that only read. */
#ifndef PARITY_STATS_ACCUMULATOR_H
#define PARITY_STATS_ACCUMULATOR_H

#include "stats/kernels.h"
#include "stats/ledger.h"
#include "stats/pairs.h"
#include "stats/running.h"

#define FOLD_TOGETHER 4 /* pushes that one pass over the accumulator can take */

struct colour_space {
    uint32_t known;
    float chromaticities[8];
};

/* Pushes that went wrong, or that weaken a verdict. */
struct incidents {
    uint64_t nonfinite, torn, repeated, lossy;
    uint64_t cancelled; /* values, over all pushes of sums */
};

/* What a band of blocks reports from a parallel pass. */
struct band_report {
    size_t cancelled;
    bool torn;
    double m2, magnitude;
};

struct accumulator {
    struct grid grid;
    parity_kind kind;
    bool sealed;
    bool half; /* some push had been rounded to 16-bit floats */
    struct colour_space colour;
    struct weights weights; /* of the pushes, in samples per pixel */
    struct incidents incidents;
    char first_nonfinite[128]; /* the first refusal's count and place, as text */
    struct ledger ledger;
    struct trail trail;
    struct anchors anchors;
    struct pairs *pairs; /* NULL until a push has an index */

    struct tile *tiles;
    struct moments cells;
    struct block_sums blocks; /* derived from the tiles */

    /* Room for pushes between their check and their fold. */
    double *scanned[FOLD_TOGETHER];
    struct band_report *bands[FOLD_TOGETHER];
    const struct kernels *kernels;
};

int accumulator_create(uint32_t width, uint32_t height, parity_kind kind, struct accumulator **accumulator,
                       struct error *err);
void accumulator_destroy(struct accumulator *accumulator);

/* Memory: of a new accumulator, and of this one now. */
size_t accumulator_bytes_for(uint32_t width, uint32_t height);
size_t accumulator_bytes(const struct accumulator *accumulator);

/* Errors that give both sides, which the caller names. */
int check_same_size(const char *a_name, const struct grid *a, const char *b_name, uint32_t b_width,
                    uint32_t b_height, struct error *err);
int check_same_colour(const char *a_name, const struct colour_space *a, const char *b_name,
                      const struct colour_space *b, struct error *err);
int check_same_kind(const char *a_name, parity_kind a, const char *b_name, parity_kind b, struct error *err);

/* A pixel's independent observations: batches, or the samples inside sums. */
uint64_t observation_count(parity_kind kind, const struct weights *weights);
/* Turns a pixel's M2 into the variance of its mean. NaN below two observations. */
double variance_scale(parity_kind kind, const struct weights *weights);

/* A row of pixels, 3 * width values each. The readers' pointers may be NULL. */
void accumulator_get_row(const struct accumulator *accumulator, uint32_t y, double *mean, double *m2);
void accumulator_set_row(struct accumulator *accumulator, uint32_t y, const double *mean, const double *m2);
void accumulator_estimate_row(const struct accumulator *accumulator, uint32_t y, double *mean,
                              double *variance);
/* Brings the block sums up to date after the tiles were set or merged. */
void accumulator_summarise(struct accumulator *accumulator);

/* Adds the block sums of a run of blocks to a band's totals. */
void band_report_add(struct band_report *report, struct block_sums sums, size_t blocks);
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
