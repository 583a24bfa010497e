/* The block method, as docs/methods.md defines it. */
#ifndef PARITY_STATS_BLOCK_H
#define PARITY_STATS_BLOCK_H

#include "stats/hearing.h"

struct level block_level(const parity_question *question, uint32_t width, uint32_t height);
size_t block_workspace_bytes(struct level blocks, uint32_t width);
int block_judge(const struct hearing *hearing, struct error *err);

/* What the warnings need beyond the result. */
struct block_evidence {
    double noisy_share;                 /* of blocks and channels, with more noise than the floor */
    double ref_variance, test_variance; /* of the whole picture's mean, summed over channels */
    double rounding;                    /* the most that 16-bit floats can have moved that mean, as a share */
};

void warn_of_block_method(const struct hearing *hearing, const struct block_evidence *evidence);

#endif
