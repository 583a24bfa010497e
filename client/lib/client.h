/* The inside of a parity_client. Calls run one way: the public calls and push.c; then client.c, which takes
 * the lock and keeps the client connected, payload.c and overlap.c; then session.c; then the link, the
 * streams and the buffers; then totals.c, and what reads pixels. */
#ifndef PARITY_LIB_CLIENT_H
#define PARITY_LIB_CLIENT_H

#include <pthread.h>

#include "client/lib/boundary.h"
#include "client/lib/forks.h"
#include "client/lib/session.h"

struct parity_client {
    pthread_mutex_t lock;
    struct session session;
    struct fork_watcher watcher;
    bool inherited; /* through a fork, and not yet used here */
    bool torn;      /* and another thread held the lock then */
};

int client_lock(parity_client *client, struct error *err);

/* Runs an action with the client locked and connected. If the connection turns out to be dead, reconnects
 * and runs it once more. */
typedef int (*client_action)(struct session *session, void *context, struct error *err);
int client_run(parity_client *client, client_action action, void *context);
/* A whole public call that is one session_request. */
int client_request(parity_client *client, const struct request *request, const struct cargo *cargo,
                   struct record body);

#endif
