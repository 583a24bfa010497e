#include "stats/pairs.h"

#include <stdlib.h>

#define SINGLES 32u
#define GROUPS_PER_DOUBLING 8u

static uint32_t first_index(unsigned group)
{
    if (group < SINGLES)
        return group;
    uint32_t start = SINGLES << ((group - SINGLES) / GROUPS_PER_DOUBLING);
    return start + (group - SINGLES) % GROUPS_PER_DOUBLING * (start / GROUPS_PER_DOUBLING);
}

unsigned pair_group_of(uint32_t index)
{
    unsigned group = 0;
    while (first_index(group + 1) <= index)
        group++;
    return group;
}

bool pairs_have(const struct pairs *pairs, uint32_t index)
{
    return pairs && (pairs->seen[index / 8] >> (index % 8) & 1);
}

bool pairs_match(const struct pairs *a, const struct pairs *b, unsigned group)
{
    if (!a->groups[group].batches || !b->groups[group].batches)
        return false;
    for (uint32_t index = first_index(group); index < first_index(group + 1); index++)
        if (pairs_have(a, index) != pairs_have(b, index))
            return false;
    return true;
}

int pairs_reserve(struct pairs **pairs, unsigned group, size_t blocks, struct error *err)
{
    if (!*pairs && !(*pairs = calloc(1, sizeof **pairs)))
        return error_no_memory(err);
    double **sums = &(*pairs)->groups[group].sums;
    if (!*sums && !(*sums = calloc(3 * blocks, sizeof(double))))
        return error_no_memory(err);
    return PARITY_OK;
}

void pairs_add(struct pairs *pairs, uint32_t index, uint64_t weight, const double *block_sums, size_t blocks)
{
    struct pair_group *group = &pairs->groups[pair_group_of(index)];
    pairs->seen[index / 8] |= (uint8_t)(1u << (index % 8));
    group->batches++;
    group->weight += weight;
    for (size_t i = 0; i < 3 * blocks; i++)
        group->sums[i] += (double)weight * block_sums[i];
}

size_t pairs_bytes(const struct pairs *pairs, size_t blocks)
{
    size_t bytes = pairs ? sizeof *pairs : 0;
    for (unsigned group = 0; pairs && group < PAIR_GROUPS; group++)
        bytes += pairs->groups[group].sums ? 3 * blocks * sizeof(double) : 0;
    return bytes;
}

void pairs_destroy(struct pairs *pairs)
{
    for (unsigned group = 0; pairs && group < PAIR_GROUPS; group++)
        free(pairs->groups[group].sums);
    free(pairs);
}
