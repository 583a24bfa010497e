/* The loops of ingest over a job's planes. A push is scanned in every plane before any is folded. */
#ifndef PARITY_STATS_PASS_H
#define PARITY_STATS_PASS_H

#include "stats/ingest.h"

struct scanned_push {
    const struct push *push;
    struct blend blend, root_blend;
    struct dof_step step;
    size_t fold;
    double fold_share;
    struct weights weights;                     /* the job's, with it */
    uint8_t first_channel[PARITY_CHANNELS_MAX]; /* where each of the job's layers starts in it */
};

/* The pushes that have been admitted, and after them the one that was scanned last. */
struct pass {
    struct accumulator *accumulator;
    struct thread_pool *pool;
    size_t count;
    struct scanned_push pushes[FOLD_TOGETHER];
};

void pass_init(struct pass *pass, struct accumulator *accumulator, struct thread_pool *pool);
/* place is from layers_match. False if the push is not finite. */
bool pass_scan(struct pass *pass, const struct push *push, const uint8_t *place);

/* Of the first plane that has any. */
struct nonfinite {
    size_t count;
    uint32_t layer, x, y;
};

/* These are about the push that was scanned last. */
struct nonfinite pass_find_nonfinite(const struct pass *pass);
uint64_t pass_fingerprint(const struct pass *pass);
/* Returns how many. */
size_t pass_take_probes(const struct pass *pass, double probes[TRAIL_PROBES]);
void pass_add_to_group(const struct pass *pass, struct pair_group *group);
/* Adds its weight to the job. */
void pass_admit(struct pass *pass);

/* Folds in those that were admitted, which cannot fail. */
void pass_fold(struct pass *pass);

#endif
