/* What paired mode needs of a job: the block sums of each batch that came with an index.
 *
 * Indices 0 to 31 are kept singly, and each doubling after that in 8 groups, so memory grows with the
 * logarithm of the batches and stops at 128 groups. Which group an index joins never depends on what else
 * has arrived. Two jobs can therefore be pushed in any order, saved and merged, and still be paired later:
 * a group pairs with its twin whenever both hold the same indices. */
#ifndef PARITY_STATS_PAIRS_H
#define PARITY_STATS_PAIRS_H

#include <stdbool.h>

#include "base/error.h"
#include "base/stated_limits.h"

#define PAIR_GROUPS 128

struct pair_group {
    uint64_t batches, weight;
    double *sums; /* of weight x block sum, three to a block; NULL until needed */
};

struct pairs {
    uint8_t seen[LIMIT_PAIR_INDEX / 8]; /* a bit for each index, lowest first */
    struct pair_group groups[PAIR_GROUPS];
};

unsigned pair_group_of(uint32_t index);
bool pairs_have(const struct pairs *pairs, uint32_t index);
/* Whether both hold the same, non-empty set of indices in the group. */
bool pairs_match(const struct pairs *a, const struct pairs *b, unsigned group);

/* Of a block's noise on the two sides, averaged over a sample of blocks. Both NaN with too little to go on.
 */
struct pair_correlation {
    double mean;
    double error; /* its standard error, were the sides and the blocks independent */
};

/* Sets each of test's groups against the one `shift` further on in ref, over a run of blocks in each. Takes
 * NULL. */
struct pair_correlation pairs_correlation(const struct pairs *ref, size_t ref_first, const struct pairs *test,
                                          size_t test_first, size_t blocks, int shift);

/* Allocates *pairs and the group if they are not there yet. */
int pairs_reserve(struct pairs **pairs, unsigned group, size_t blocks, struct error *err);
/* Counts a batch, whose sums the caller then adds to the group. Needs that group reserved. */
struct pair_group *pairs_add(struct pairs *pairs, uint32_t index, uint64_t weight);
void pair_group_add(struct pair_group *group, size_t first, double weight, const double *sums, size_t blocks);

/* These take NULL, for a job without pairs. */
size_t pair_groups_filled(const struct pairs *pairs);
size_t pairs_bytes(const struct pairs *pairs, size_t blocks);
void pairs_destroy(struct pairs *pairs);

#endif
