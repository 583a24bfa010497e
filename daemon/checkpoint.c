#include "daemon/checkpoint.h"

#include <math.h>
#include <stdlib.h>

#include "base/atomic_file.h"
#include "daemon/state_directory.h"
#include "store/state.h"

/* At once; the other workers stay free for pushes and questions. */
#define BACKGROUND_CHECKPOINTS 2
#define ROOM_CHECKPOINTS 2

struct checkpoint {
    struct task task;
    struct atomic_file file;
    uint64_t revision;
    bool has_nonfinite;
    double started;
    checkpoint_callback callback; /* NULL in the background */
    void *context;
};

static int plan(struct task *task, struct error *err)
{
    (void)err;
    struct checkpoint *checkpoint = CONTAINER_OF(task, struct checkpoint, task);
    checkpoint->revision = task->job->revision;
    checkpoint->has_nonfinite = task->job->status.nonfinite > 0;
    checkpoint->started = server_now(task->server);
    task->nothing_to_do = !job_is_unsaved(task->server, task->job);
    return PARITY_OK;
}

static int write_out(struct task *task, struct error *err)
{
    struct checkpoint *checkpoint = CONTAINER_OF(task, struct checkpoint, task);
    char path[PATH_MAX];
    state_directory_path(task->server, task->job->status.job, path);
    return state_write_draft(task->job->accumulator, path, true, &checkpoint->file, err);
}

static int commit(struct task *task, struct error *err)
{
    return atomic_file_commit(&CONTAINER_OF(task, struct checkpoint, task)->file, err);
}

static void note_failure(struct server *server, struct job *job, const struct error *err)
{
    log_line("job '%s' was not checkpointed: %s", job->status.job, err->message);
    job->retry_at = server->stopping ? INFINITY : server_now(server) + server->config.checkpoint_seconds;
}

static void done(struct task *task)
{
    struct checkpoint *checkpoint = CONTAINER_OF(task, struct checkpoint, task);
    struct server *server = task->server;
    struct job *job = task->job;
    if (!task->err.code) {
        job->saved_revision = checkpoint->revision;
        job->nonfinite_saved = checkpoint->has_nonfinite;
        job->unsaved_since = checkpoint->started;
        job->retry_at = 0;
    } else if (task->err.code != PARITY_ENOJOB) {
        note_failure(server, job, &task->err);
    }
    if (checkpoint->callback) {
        checkpoint->callback(checkpoint->context, &task->err,
                             server->config.state_dir && job && !job->temporary);
    } else {
        job->checkpointing = false;
        server->background_checkpoints--;
    }
    free(checkpoint);
}

static const struct task_type checkpoint_task = {
    .uses_disk = true, .plan = plan, .run = write_out, .sync = commit, .done = done};

static void submit(struct server *server, const struct task_type *type, const char *job,
                   checkpoint_callback callback, void *context)
{
    struct checkpoint *checkpoint = malloc(sizeof *checkpoint);
    if (!checkpoint) {
        struct error err;
        error_no_memory(&err);
        callback(context, &err, false);
        return;
    }
    checkpoint->callback = callback;
    checkpoint->context = context;
    task_submit(server, &checkpoint->task, type, job, NULL);
}

void checkpoint_now(struct server *server, const char *job, checkpoint_callback callback, void *context)
{
    submit(server, &checkpoint_task, job, callback, context);
}

static void room_made(void *server, const struct error *err, bool durable)
{
    (void)err;
    (void)durable;
    ((struct server *)server)->room_checkpoints--;
}

/* It goes first because the job's own tasks may be waiting for the very memory that it frees. */
void checkpoint_to_make_room(struct server *server, struct job *job)
{
    static const struct task_type room_task = {
        .uses_disk = true, .goes_first = true, .plan = plan, .run = write_out, .sync = commit, .done = done};
    if (server->room_checkpoints >= ROOM_CHECKPOINTS)
        return;
    server->room_checkpoints++;
    submit(server, &room_task, job->status.job, room_made, server);
}

static void checkpoint_in_background(struct server *server, struct job *job)
{
    struct checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
    if (!checkpoint)
        return;
    job->checkpointing = true;
    server->background_checkpoints++;
    task_submit(server, &checkpoint->task, &checkpoint_task, job->status.job, NULL);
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
