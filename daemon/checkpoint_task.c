#include "daemon/checkpoint_task.h"

#include <math.h>
#include <stdlib.h>

#include "daemon/state_directory.h"
#include "store/state.h"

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

const struct task_type checkpoint_task = {
    .uses_disk = true, .plan = plan, .run = write_out, .sync = commit, .done = done};

const struct task_type urgent_checkpoint_task = {
    .uses_disk = true, .goes_first = true, .plan = plan, .run = write_out, .sync = commit, .done = done};

struct task *checkpoint_create(checkpoint_callback callback, void *context)
{
    struct checkpoint *checkpoint = calloc(1, sizeof *checkpoint);
    if (!checkpoint)
        return NULL;
    checkpoint->callback = callback;
    checkpoint->context = context;
    return &checkpoint->task;
}
