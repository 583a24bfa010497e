/* Operations on a job as a whole: flush, save, load, seal and drop. */
#include <assert.h>

#include "daemon/checkpoint.h"
#include "daemon/requests.h"
#include "daemon/state_directory.h"
#include "store/state.h"

static void answer_flushed(void *context, const struct error *err, bool durable)
{
    struct call *call = context;
    call->reply.durable = durable;
    if (err->code)
        call_finish(call, err);
    else
        call_answer(call, reply_record(&call->reply, call->request.op));
}

void flush_start(struct call *call)
{
    checkpoint_now(call->connection->server, call->request.job, answer_flushed, call);
}

static void flush_when_done(struct task *task)
{
    struct call *call = call_of(task);
    call_release_input(call);
    if (task->err.code)
        call_finish(call, &task->err);
    else
        flush_start(call);
}

/* A job's file is never larger than the job in memory. */
static int plan_save(struct task *task, struct error *err)
{
    (void)err;
    task->scratch_bytes = task->job->bytes + sizeof(struct pairs);
    return PARITY_OK;
}

static int run_save(struct task *task, struct error *err)
{
    const struct accumulator *accumulator = task->job->accumulator;
    struct state_place place = {.memory = task->scratch->memory,
                                .format_1 = call_of(task)->request.format < STATE_FORMAT};
    uint64_t bytes = state_bytes(accumulator, place);
    assert(bytes <= task->scratch_bytes);
    if (state_write(accumulator, place, err))
        return error_prefix(err, "this client is too old to save job '%s'", task->job->status.job);
    return call_encode(call_of(task), (struct record){0}, bytes, err);
}

void save_start(struct call *call)
{
    static const struct task_type save_task = {.needs_pixels = true,
                                               .keeps_scratch = true,
                                               .plan = plan_save,
                                               .run = run_save,
                                               .done = call_task_done};
    task_submit(call->connection->server, &call->task, &save_task, call->request.job, NULL);
}

int load_check(struct call *call, struct error *err)
{
    if (call->request.replace && call->request.temporary)
        return error_set(err, PARITY_EINVAL, "a temporary job cannot replace another");
    return call->payload_bytes ? PARITY_OK : error_set(err, PARITY_EFORMAT, "the state file is empty");
}

static struct state_place payload_of(const struct call *call)
{
    return (struct state_place){.memory = call->payload->memory, .bytes = call->payload_bytes};
}

static int plan_load(struct task *task, struct error *err)
{
    const struct call *call = call_of(task);
    struct state_outline outline;
    if (task->job->exists && !call->request.replace)
        return error_set(err, PARITY_EEXIST, "job '%s' already exists; drop it first, or use --replace",
                         call->request.job);
    if (state_peek(payload_of(call), &outline, err))
        return err->code;
    task->growth = outline.memory;
    return PARITY_OK;
}

static int run_load(struct task *task, struct error *err)
{
    struct accumulator *loaded = NULL;
    if (state_read(payload_of(call_of(task)), &loaded, err))
        return err->code;
    accumulator_destroy(task->job->accumulator);
    task->job->accumulator = loaded;
    task->changed = true;
    return PARITY_OK;
}

static void load_done(struct task *task)
{
    struct call *call = call_of(task);
    if (!task->err.code) {
        task->job->temporary = call->request.temporary;
        task->job->owner = call->connection;
        call->connection->has_temporary_jobs |= task->job->temporary;
    }
    flush_when_done(task);
}

void load_start(struct call *call)
{
    static const struct task_type load_task = {
        .creates = true, .uses_disk = true, .plan = plan_load, .run = run_load, .done = load_done};
    task_submit(call->connection->server, &call->task, &load_task, call->request.job, NULL);
}

static int run_seal(struct task *task, struct error *err)
{
    (void)err;
    task->job->accumulator->sealed = call_of(task)->request.sealed;
    task->changed = true;
    return PARITY_OK;
}

void seal_start(struct call *call)
{
    static const struct task_type seal_task = {
        .needs_pixels = true, .run = run_seal, .done = flush_when_done};
    task_submit(call->connection->server, &call->task, &seal_task, call->request.job, NULL);
}

static int run_drop(struct task *task, struct error *err)
{
    const struct server *server = task->server;
    if (call_encode(call_of(task), (struct record){0}, 0, err))
        return err->code;
    return server->config.state_dir ? state_directory_remove(server, task->job->status.job, err) : PARITY_OK;
}

static void drop_done(struct task *task)
{
    if (!task->err.code)
        job_end(task->server, task->job);
    else if (task->job && task->job->accumulator)
        task->job->saved_revision = 0; /* its file may be gone */
    call_task_done(task);
}

void drop_start(struct call *call)
{
    static const struct task_type drop_task = {.uses_disk = true, .run = run_drop, .done = drop_done};
    task_submit(call->connection->server, &call->task, &drop_task, call->request.job, NULL);
}
