/* The listening socket: ours alone, and its owner's alone unless a group is given. */
#ifndef PARITY_DAEMON_LISTENER_H
#define PARITY_DAEMON_LISTENER_H

#include <stdbool.h>
#include <sys/un.h>
#include <uv.h>

#include "base/error.h"

struct config;
struct server;

struct listener {
    uv_poll_t poll;
    int fd, lock;
    bool bound; /* by us, so ours to remove */
    struct sockaddr_un address;
};

/* Takes the activated socket, or the right to the path. No client can connect yet unless it was activated. */
int listener_claim(struct listener *listener, const struct config *config, struct error *err);
int listener_open(struct server *server, struct error *err);
void listener_pause(struct listener *listener);
void listener_resume(struct listener *listener);
void listener_finish(struct listener *listener);

#endif
