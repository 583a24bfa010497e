/* A parallel for-loop. Items must not depend on each other, nor on which thread runs them. */
#ifndef PARITY_BASE_THREAD_POOL_H
#define PARITY_BASE_THREAD_POOL_H

#include <stddef.h>

struct thread_pool;
typedef void (*parallel_body)(void *context, size_t item);

unsigned available_cpus(void);

/* threads counts the caller. NULL, the result for one thread or on failure, is a pool that runs serially. */
struct thread_pool *thread_pool_create(unsigned threads);
void thread_pool_destroy(struct thread_pool *pool);

/* Runs body for items 0 to count - 1. A caller that finds the pool taken runs them all itself. */
void parallel_for(struct thread_pool *pool, size_t count, parallel_body body, void *context);

#endif
