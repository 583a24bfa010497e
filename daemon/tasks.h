/* Work on jobs, off the loop. A task joins the lanes of its jobs all at once and runs when it heads them
 * all, so each job's tasks run in order, nothing deadlocks, and no accumulator needs a lock. */
#ifndef PARITY_DAEMON_TASKS_H
#define PARITY_DAEMON_TASKS_H

#include <uv.h>

#include "daemon/jobs.h"

struct task;

struct task_type {
    bool creates;       /* its job need not exist */
    bool needs_pixels;  /* its jobs are brought into memory first */
    bool uses_disk;     /* it holds the disk lane too */
    bool keeps_scratch; /* after success, done must give the scratch buffer back */
    bool joins;         /* run also takes the like tasks queued right behind, as `followers` */
    bool goes_first; /* ahead of the tasks that wait; only for a job at rest, and one that run leaves as it is
                      */

    /* On the loop, when its turn has come, maybe more than once. It may refuse, or set growth, scratch_bytes
     * and nothing_to_do. May be NULL. */
    int (*plan)(struct task *task, struct error *err);
    /* On a worker. */
    int (*run)(struct task *task, struct error *err);
    /* On a worker, if run succeeded, with only the disk lane still held. May be NULL. */
    int (*sync)(struct task *task, struct error *err);
    /* On the loop, whatever happened: err.code says. It may submit the task again, or free it. */
    void (*done)(struct task *task);
};

struct lane_place {
    TAILQ_ENTRY(lane_place) entry;
    struct task *task;
    struct job *job;
    enum lane lane;
};

enum task_state {
    TASK_QUEUED, /* behind another */
    TASK_READY,
    TASK_STARVED, /* of memory */
    TASK_RUNNING,
};

struct task {
    const struct task_type *type;
    struct server *server;
    struct job *job, *other; /* other may be NULL, or the same; job is NULL only if that was the error */
    struct error err;

    size_t growth; /* the most that run adds to the job's memory */
    size_t scratch_bytes;
    struct buffer *scratch;
    bool nothing_to_do;
    bool changed; /* run sets this if it changed `job` */
    struct task *followers[FOLD_TOGETHER - 1];
    size_t follower_count;

    /* The scheduler's own. */
    struct lane_place places[2];
    size_t place_count, reserved;
    TAILQ_ENTRY(task) entry;
    enum task_state state;
    double starved_since;
    uv_work_t work;
};

struct scheduler {
    TAILQ_HEAD(task_queue, task) ready, starved;
    size_t unfinished, running;
    size_t retries_left; /* starved tasks that are about to try again */
    bool pumping;
};

void scheduler_init(struct scheduler *scheduler);
/* other may be NULL, and must be with uses_disk. done is called exactly once, perhaps before this returns. */
void task_submit(struct server *server, struct task *task, const struct task_type *type, const char *job,
                 const char *other);
void tasks_retry_starved(struct server *server);
/* Makes room for it as for a task, perhaps by starting a checkpoint. NULL if there is none now. */
struct buffer *buffer_take(struct server *server, size_t bytes);

#endif
