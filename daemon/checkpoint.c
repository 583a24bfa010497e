#include "daemon/checkpoint.h"

#include <math.h>

#define BACKGROUND_CHECKPOINTS 2 /* at once; the other workers stay free for pushes and questions */

void checkpoint_now(struct server *server, const char *job, checkpoint_callback callback, void *context)
{
    struct task *task = checkpoint_create(callback, context);
    if (task) {
        task_submit(server, task, &checkpoint_task, job, NULL);
    } else {
        struct error err;
        error_no_memory(&err);
        callback(context, &err, false);
    }
}

static void checkpoint_in_background(struct server *server, struct job *job)
{
    struct task *task = checkpoint_create(NULL, NULL);
    if (!task)
        return;
    job->checkpointing = true;
    server->background_checkpoints++;
    task_submit(server, task, &checkpoint_task, job->status.job, NULL);
}

/* The job that has been unsaved the longest, among those that are due. */
static struct job *most_overdue(const struct server *server)
{
    double now = server_now(server),
           due_since = server->stopping ? INFINITY : now - server->config.checkpoint_seconds;
    struct job *chosen = NULL;
    for (size_t i = 0; i < server->jobs.count; i++) {
        struct job *job = server->jobs.items[i];
        if (job_is_unsaved(server, job) && !job->checkpointing && job->retry_at <= now &&
            job->unsaved_since <= due_since) {
            chosen = job;
            due_since = job->unsaved_since;
        }
    }
    return chosen;
}

void checkpoints_start_due(struct server *server)
{
    for (size_t room = BACKGROUND_CHECKPOINTS - server->background_checkpoints; room > 0; room--) {
        struct job *job = most_overdue(server);
        server->checkpoints_due = job != NULL;
        if (!job)
            return;
        checkpoint_in_background(server, job);
    }
}

void checkpoints_forget_failures(struct server *server)
{
    for (size_t i = 0; i < server->jobs.count; i++)
        server->jobs.items[i]->retry_at = 0;
}
