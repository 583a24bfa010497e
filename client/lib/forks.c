#include "client/lib/forks.h"

#include <pthread.h>
#include <stdbool.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* held only briefly, so a fork never waits long */
static LIST_HEAD(, fork_watcher) watchers;
static unsigned generation;
static bool installed;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void give_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void before(void)
{
    take_lock();
    for (struct fork_watcher *watcher = LIST_FIRST(&watchers); watcher; watcher = LIST_NEXT(watcher, entry))
        watcher->before(watcher);
}

static void in_child(void)
{
    generation++;
    for (struct fork_watcher *watcher = LIST_FIRST(&watchers); watcher; watcher = LIST_NEXT(watcher, entry))
        watcher->in_child(watcher);
    give_lock();
}

static void install(void)
{
    installed = pthread_atfork(before, give_lock, in_child) == 0;
}

int fork_watch(struct fork_watcher *watcher, struct error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
    if (!installed)
        return error_no_memory(err);
    take_lock();
    LIST_INSERT_HEAD(&watchers, watcher, entry);
    give_lock();
    return PARITY_OK;
}

void fork_unwatch(struct fork_watcher *watcher)
{
    take_lock();
    LIST_REMOVE(watcher, entry);
    give_lock();
}

unsigned fork_generation(void)
{
    return generation;
}

int fork_check(unsigned made_in, const char *what, const char *remedy, struct error *err)
{
    if (made_in == generation)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "%s before a fork, as in Python's multiprocessing, and belongs to the parent; %s", what,
                     remedy);
}
