/* A parityd for one command's own use. It keeps nothing on disk, and stops if its starter dies. */
#ifndef PARITY_LAUNCH_PRIVATE_DAEMON_H
#define PARITY_LAUNCH_PRIVATE_DAEMON_H

#include <sys/types.h>

#include "base/error.h"

struct private_daemon {
    pid_t pid; /* 0 when not running */
    char directory[80];
    char socket[96];
};

/* Returns once it accepts connections. It is in a process group of its own, so Ctrl-C leaves it to its
 * starter. */
int private_daemon_start(struct private_daemon *daemon, struct error *err);
/* Also fine after a failed start, or on one that is all zero. */
void private_daemon_stop(struct private_daemon *daemon);

#endif
