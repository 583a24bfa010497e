/* SplitMix64 (Steele, Lea and Flood, 2014), with a stream of its own for each sample. */
#ifndef TRACER_RANDOM_H
#define TRACER_RANDOM_H

#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_bits(struct random *random)
{
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* An unrelated stream for each key. Adding the batch's number to the seed instead would make seed 1's
 * second batch equal seed 2's first, and two "independent" runs would share their noise. */
static inline struct random random_branch(struct random parent, uint64_t key)
{
    struct random mixed = {random_bits(&parent) ^ key};
    return (struct random){random_bits(&mixed)};
}

/* In [0, 1). */
static inline double random_uniform(struct random *random)
{
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

#endif
