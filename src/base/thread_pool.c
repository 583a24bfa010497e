#include "base/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

struct loop {
    parallel_body body;
    void *context;
    size_t count;
    atomic_size_t next;
    unsigned helpers; /* inside it now; under the pool's lock */
};

struct thread_pool {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    struct loop *loop;
    bool stopping;
    unsigned started;
    pthread_t threads[];
};

unsigned available_cpus(void)
{
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? (unsigned)CPU_COUNT(&set) : 1;
}

static void run_items(struct loop *loop)
{
    for (size_t item; (item = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->body(loop->context, item);
}

static void *help(void *argument)
{
    struct thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping) {
        struct loop *loop = pool->loop;
        if (!loop || atomic_load(&loop->next) >= loop->count) {
            pthread_cond_wait(&pool->posted, &pool->lock);
            continue;
        }
        loop->helpers++;
        pthread_mutex_unlock(&pool->lock);
        run_items(loop);
        pthread_mutex_lock(&pool->lock);
        loop->helpers--;
        pthread_cond_signal(&pool->left);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

struct thread_pool *thread_pool_create(unsigned threads)
{
    struct thread_pool *pool = threads > 1 ? calloc(1, sizeof *pool + threads * sizeof(pthread_t)) : NULL;
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->left, NULL);
    while (pool->started < threads - 1 &&
           pthread_create(&pool->threads[pool->started], NULL, help, pool) == 0)
        pool->started++;
    return pool;
}

void thread_pool_destroy(struct thread_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->left);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static bool post(struct thread_pool *pool, struct loop *loop)
{
    pthread_mutex_lock(&pool->lock);
    bool free_to_take = !pool->loop;
    if (free_to_take) {
        pool->loop = loop;
        pthread_cond_broadcast(&pool->posted);
    }
    pthread_mutex_unlock(&pool->lock);
    return free_to_take;
}

void parallel_for(struct thread_pool *pool, size_t count, parallel_body body, void *context)
{
    struct loop loop = {.body = body, .context = context, .count = count};
    bool shared = pool && count > 1 && post(pool, &loop);
    run_items(&loop);
    if (!shared)
        return;
    pthread_mutex_lock(&pool->lock);
    while (loop.helpers > 0)
        pthread_cond_wait(&pool->left, &pool->lock);
    pool->loop = NULL;
    pthread_mutex_unlock(&pool->lock);
}
