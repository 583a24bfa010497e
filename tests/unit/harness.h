/* The main() of every Check test, and seeded random numbers for property tests. */
#ifndef PARITY_TESTS_HARNESS_H
#define PARITY_TESTS_HARNESS_H

#include <check.h>
#include <stdint.h>

/* Each test file defines this. */
void add_tests(TCase *tests);

struct rng {
    uint64_t state; /* the seed, to begin with */
};

uint64_t rng_next(struct rng *rng);
double rng_uniform(struct rng *rng);                                  /* in (0, 1) */
uint32_t rng_between(struct rng *rng, uint32_t least, uint32_t most); /* both included */

#endif
