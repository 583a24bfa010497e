/* Noticing fork(). A child has copies of its parent's sockets and shared memory, and must use neither. */
#ifndef PARITY_LIB_FORKS_H
#define PARITY_LIB_FORKS_H

#include <sys/queue.h>

#include "base/error.h"

struct fork_watcher {
    LIST_ENTRY(fork_watcher) entry;
    /* Both must be async-signal-safe. */
    void (*before)(struct fork_watcher *watcher);
    void (*in_child)(struct fork_watcher *watcher);
};

int fork_watch(struct fork_watcher *watcher, struct error *err);
void fork_unwatch(struct fork_watcher *watcher);

/* Differs between a process and each of its ancestors. */
unsigned fork_generation(void);
/* Refuses something that an ancestor made. `what` starts the message, and `remedy` ends it. */
int fork_check(unsigned made_in, const char *what, const char *remedy, struct error *err);

#endif
