#include "stats/pairs.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"

#define SINGLES 32u
#define GROUPS_PER_DOUBLING 8u
#define BLOCKS_CORRELATED 256
#define LEAST_NOISE 1e-6 /* of the mean; less is rounding */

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

static double grey_mean(const struct pair_group *group, size_t block)
{
    const double *sums = group->sums + 3 * block;
    return (sums[0] + sums[1] + sums[2]) / (double)group->weight;
}

/* NaN unless both sides have noise there. */
static double block_correlation(const struct pair_group *const *ref, const struct pair_group *const *test,
                                size_t count, size_t ref_block, size_t test_block)
{
    double ref_mean = 0, test_mean = 0, ref_m2 = 0, test_m2 = 0, crossed = 0;
    for (size_t i = 0; i < count; i++) {
        double a = grey_mean(ref[i], ref_block) - ref_mean, b = grey_mean(test[i], test_block) - test_mean;
        double share = 1 / (double)(i + 1);
        ref_m2 += a * a * (1 - share);
        test_m2 += b * b * (1 - share);
        crossed += a * b * (1 - share);
        ref_mean += a * share;
        test_mean += b * share;
    }
    double ref_spread = sqrt(ref_m2), test_spread = sqrt(test_m2);
    bool noisy = ref_spread > LEAST_NOISE * fabs(ref_mean) && test_spread > LEAST_NOISE * fabs(test_mean);
    return noisy ? crossed / ref_spread / test_spread : NAN;
}

struct pair_correlation pairs_correlation(const struct pairs *ref, size_t ref_first, const struct pairs *test,
                                          size_t test_first, size_t blocks, int shift)
{
    const struct pair_group *ref_groups[PAIR_GROUPS], *test_groups[PAIR_GROUPS];
    size_t count = 0;
    for (unsigned group = 0; ref && test && group < (shift ? SINGLES : PAIR_GROUPS); group++) {
        unsigned other = group + (unsigned)shift;
        if (shift ? other < SINGLES && ref->groups[other].batches && test->groups[group].batches
                  : pairs_match(ref, test, group)) {
            ref_groups[count] = &ref->groups[other];
            test_groups[count++] = &test->groups[group];
        }
    }
    double total = 0, noisy = 0;
    for (size_t block = 0; count > 2 && block < blocks; block += (blocks / BLOCKS_CORRELATED) | 1) {
        double correlation =
            block_correlation(ref_groups, test_groups, count, ref_first + block, test_first + block);
        if (!isnan(correlation)) {
            total += correlation;
            noisy++;
        }
    }
    return (struct pair_correlation){total / noisy, noisy ? 1 / sqrt(noisy * (double)(count - 1)) : NAN};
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

struct pair_group *pairs_add(struct pairs *pairs, uint32_t index, uint64_t weight)
{
    struct pair_group *group = &pairs->groups[pair_group_of(index)];
    pairs->seen[index / 8] |= (uint8_t)(1u << (index % 8));
    group->batches++;
    group->weight += weight;
    return group;
}

void pair_group_add(struct pair_group *group, size_t first, double weight, const double *sums, size_t blocks)
{
    for (size_t i = 0; i < 3 * blocks; i++)
        group->sums[3 * first + i] += weight * sums[i];
}

size_t pair_groups_filled(const struct pairs *pairs)
{
    size_t count = 0;
    for (unsigned group = 0; pairs && group < PAIR_GROUPS; group++)
        count += pairs->groups[group].batches > 0;
    return count;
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
