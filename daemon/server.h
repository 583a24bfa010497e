/* parityd. One thread runs the event loop, which moves bytes and owns all of this. Workers touch only the
 * jobs that their task holds (tasks.h).
 *
 * Calls run one way, from the top down. What lies below reports back by a callback, or by server_wake.
 *
 *   sockets    listener, connection, connection_input, intake; http/
 *   requests   requests, op_*, call
 *   work       checkpoint, tasks, checkpoint_task, eviction, jobs
 *   resources  memory, shared_memory, state_directory */
#ifndef PARITY_DAEMON_SERVER_H
#define PARITY_DAEMON_SERVER_H

#include <sys/queue.h>
#include <uv.h>

#include "base/thread_pool.h"
#include "daemon/http/address.h"
#include "daemon/jobs.h"
#include "daemon/listener.h"
#include "daemon/memory.h"
#include "daemon/tasks.h"
#include "proto/unpack.h"

struct config {
    const char *socket;    /* NULL: the default rule */
    const char *state_dir; /* NULL: nothing is kept on disk */
    const char *group;     /* that may use the socket; may be NULL */
    union http_address http;
    size_t memory_limit;
    unsigned threads;
    double checkpoint_seconds, stall_seconds;
    bool exit_with_parent, quiet;
};

struct server {
    struct config config;
    uv_loop_t loop;
    uv_timer_t tick;
    double ticked_at;
    uv_idle_t wake;
    uv_idle_cb on_wake;
    uv_work_t first_work;
    uv_signal_t signals[2];
    pid_t parent;

    struct listener listener;
    TAILQ_HEAD(, connection) connections, hungry; /* hungry: waiting for memory for a payload */
    struct object_pool parsed;                    /* the objects of the latest request */
    size_t connection_count, parked_waits;

    struct job_table jobs;
    struct scheduler scheduler;
    struct memory memory;
    struct thread_pool *threads; /* splits one large frame */

    int state_fd, state_lock; /* the state directory and its lock file; -1 without one */
    size_t background_checkpoints, room_checkpoints;
    bool checkpoints_due;
    bool stopping, closed;

    struct http *http;       /* NULL without --http */
    char dashboard_url[256]; /* empty without --http */
};

/* Takes the state directory and the socket, and finds the stored jobs. */
int server_init(struct server *server, const struct config *config, struct error *err);
/* Serves until a signal or server_stop, then checkpoints. False if a job could not be saved. */
bool server_run(struct server *server);
void server_stop(struct server *server);
void server_finish(struct server *server);

/* Something was freed or changed: looks again, soon, at whatever was waiting for that. */
static inline void server_wake(struct server *server)
{
    if (!server->closed)
        uv_idle_start(&server->wake, server->on_wake);
}

static inline double server_now(const struct server *server)
{
    return (double)uv_now(&server->loop) / 1000;
}

void log_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
