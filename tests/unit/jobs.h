/* Seeded pushes, for the property tests of accumulators. */
#ifndef PARITY_TESTS_JOBS_H
#define PARITY_TESTS_JOBS_H

#include "stats/ingest.h"
#include "tests/unit/harness.h"

#define MOST_PUSHES 9

struct push_list {
    size_t count, values; /* values in each picture */
    struct push pushes[MOST_PUSHES];
};

/* Of a random size up to `side`, with random weights. variant picks batches, float32 sums or float64 sums. */
struct push_list random_pushes(struct rng *rng, uint32_t side, int variant);
void push_list_finish(struct push_list *list);
double push_value(const struct push *push, const void *plane, size_t i);
void push_set_value(const struct push *push, const void *plane, size_t i, double value);

/* Pushes first to end - 1, `together` at a time. kernels and pool may be NULL. */
struct accumulator *accumulate(const struct push_list *list, size_t first, size_t end, size_t together,
                               const struct kernels *kernels, struct thread_pool *pool);

/* Of pixels, cells, roots, folds and block sums. */
void assert_same_plane(const struct plane *a, const struct plane *b);
void assert_same_bits(const struct accumulator *a, const struct accumulator *b);
void assert_close(double actual, double expected, double scale);

#endif
