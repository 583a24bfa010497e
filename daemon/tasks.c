#include "daemon/tasks.h"

#include "daemon/checkpoint_task.h"
#include "daemon/eviction.h"
#include "daemon/state_directory.h"

#define ROOM_CHECKPOINTS 2 /* at once; the other workers stay free for pushes and questions */

static void pump(struct server *server);

void scheduler_init(struct scheduler *scheduler)
{
    TAILQ_INIT(&scheduler->ready);
    TAILQ_INIT(&scheduler->starved);
}

static void make_ready(struct task *task)
{
    task->state = TASK_READY;
    TAILQ_INSERT_TAIL(&task->server->scheduler.ready, task, entry);
}

static void admit_if_first(struct task *task)
{
    for (struct lane_place *place = task->places; place < task->places + task->place_count; place++)
        if (TAILQ_FIRST(&place->job->lanes[place->lane]) != place)
            return;
    if (task->state == TASK_QUEUED)
        make_ready(task);
}

static void join_lane(struct task *task, struct job *job, enum lane lane)
{
    struct lane_place *place = &task->places[task->place_count++];
    *place = (struct lane_place){.task = task, .job = job, .lane = lane};
    struct lane_place *first = TAILQ_FIRST(&job->lanes[lane]);
    if (!first || !task->type->goes_first) {
        TAILQ_INSERT_TAIL(&job->lanes[lane], place, entry);
        return;
    }
    if (first->task->state == TASK_STARVED)
        TAILQ_REMOVE(&task->server->scheduler.starved, first->task, entry);
    first->task->state = TASK_QUEUED;
    TAILQ_INSERT_BEFORE(first, place, entry);
}

static void leave_last_lane(struct task *task)
{
    struct lane_place *place = &task->places[--task->place_count];
    TAILQ_REMOVE(&place->job->lanes[place->lane], place, entry);
    struct lane_place *next = TAILQ_FIRST(&place->job->lanes[place->lane]);
    if (next)
        admit_if_first(next->task);
}

static void finish(struct task *task)
{
    struct server *server = task->server;
    struct job *job = task->job, *other = task->other;
    while (task->place_count > 0)
        leave_last_lane(task);
    server->scheduler.unfinished--;
    task->type->done(task);
    if (job)
        job_release(server, job);
    if (other)
        job_release(server, other);
    server_wake(server);
}

/* Finishes a task and its followers. Nothing else starts until all their done calls have been made. */
static void finish_all(struct task *task)
{
    struct server *server = task->server;
    struct task *followers[FOLD_TOGETHER - 1];
    size_t count = task->follower_count;
    bool was_pumping = server->scheduler.pumping;
    memcpy(followers, task->followers, sizeof followers);
    server->scheduler.pumping = true;
    if (!task->type->keeps_scratch || task->err.code) {
        buffer_give(server, task->scratch);
        task->scratch = NULL;
    }
    finish(task);
    for (size_t i = 0; i < count; i++)
        finish(followers[i]);
    server->scheduler.pumping = was_pumping;
}

static int bring_into_memory(struct task *task, struct job *job)
{
    return job && job->exists && !job->accumulator ? state_directory_load(task->server, job, &task->err)
                                                   : PARITY_OK;
}

static void run_on_worker(uv_work_t *work)
{
    struct task *task = CONTAINER_OF(work, struct task, work);
    if (task->type->needs_pixels &&
        (bring_into_memory(task, task->job) || bring_into_memory(task, task->other)))
        return;
    task->err.code = task->type->run(task, &task->err);
}

static void sync_on_worker(uv_work_t *work)
{
    struct task *task = CONTAINER_OF(work, struct task, work);
    task->err.code = task->type->sync(task, &task->err);
}

static void after_sync(uv_work_t *work, int status)
{
    (void)status;
    struct task *task = CONTAINER_OF(work, struct task, work);
    struct server *server = task->server;
    server->scheduler.running--;
    finish_all(task);
    pump(server);
}

static void after_run(uv_work_t *work, int status)
{
    struct task *task = CONTAINER_OF(work, struct task, work);
    struct server *server = task->server;
    memory_release(server, task->reserved);
    /* A checkpoint is no use of the job: it must stay the first to leave memory. */
    if (!task->type->sync)
        job_refresh(server, task->job, task->changed);
    if (task->other)
        job_refresh(server, task->other, false);
    for (size_t i = 0; task->err.code && i < task->follower_count; i++)
        task->followers[i]->err = task->err;

    if (task->type->sync && !task->err.code) {
        leave_last_lane(task);
        uv_queue_work(&server->loop, work, sync_on_worker, after_sync);
        pump(server);
    } else {
        after_sync(work, status);
    }
}

static int plan(struct task *task)
{
    const struct task_type *type = task->type;
    task->growth = task->scratch_bytes = 0;
    if (!task->job->exists && !type->creates)
        return job_missing(task->job->status.job, &task->err);
    if (task->other && !task->other->exists)
        return job_missing(task->other->status.job, &task->err);
    return task->err.code = type->plan ? type->plan(task, &task->err) : PARITY_OK;
}

static void gather_followers(struct task *task)
{
    struct lane_place *place = &task->places[task->place_count - 1];
    while (task->follower_count < COUNT_OF(task->followers) && (place = TAILQ_NEXT(place, entry))) {
        struct task *next = place->task;
        if (next->type != task->type || !task->job->accumulator || plan(next) || next->growth)
            return;
        next->state = TASK_RUNNING;
        task->followers[task->follower_count++] = next;
    }
}

/* Of the task's jobs: all the memory that they take, and the part of it that is not charged yet. */
static void count_jobs(const struct task *task, size_t *whole, size_t *missing)
{
    const struct job *jobs[] = {task->job, task->other == task->job ? NULL : task->other};
    for (size_t i = 0; task->type->needs_pixels && i < COUNT_OF(jobs); i++) {
        *whole += jobs[i] && jobs[i]->exists ? jobs[i]->bytes : 0;
        *missing += jobs[i] && jobs[i]->exists && !jobs[i]->accumulator ? jobs[i]->bytes : 0;
    }
}

static void room_made(void *server, const struct error *err, bool durable)
{
    (void)err;
    (void)durable;
    ((struct server *)server)->room_checkpoints--;
}

/* While enough others are under way it does nothing; their end wakes the server. */
static void save_to_make_room(struct server *server, const struct job *job)
{
    struct task *task =
        server->room_checkpoints < ROOM_CHECKPOINTS ? checkpoint_create(room_made, server) : NULL;
    if (!task)
        return;
    server->room_checkpoints++;
    task_submit(server, task, &urgent_checkpoint_task, job->status.job, NULL);
}

static bool memory_reserve(struct server *server, size_t bytes)
{
    const struct job *unsaved = evict_for(server, bytes);
    if (unsaved)
        save_to_make_room(server, unsaved);
    if (unsaved || !memory_fits(server, bytes))
        return false;
    memory_charge(server, bytes);
    return true;
}

struct buffer *buffer_take(struct server *server, size_t bytes)
{
    bytes = buffer_bytes(bytes);
    struct buffer *idle = buffer_reuse(server, bytes);
    return idle || !memory_reserve(server, bytes) ? idle : buffer_allocate(server, bytes);
}

/* False with no error: there may be room later. */
static bool find_memory(struct task *task)
{
    struct server *server = task->server;
    size_t whole = task->growth + task->scratch_bytes;
    task->reserved = task->growth;
    count_jobs(task, &whole, &task->reserved);
    bool possible = whole <= server->config.memory_limit;
    if (possible && memory_reserve(server, task->reserved)) {
        if (task->scratch_bytes == 0 || (task->scratch = buffer_take(server, task->scratch_bytes)))
            return true;
        memory_release(server, task->reserved);
    }
    bool may_change = server->scheduler.running > 0 || !TAILQ_EMPTY(&server->scheduler.ready) ||
                      server->scheduler.retries_left > 0 || server->memory.moving > 0;
    if (!possible || !may_change || !memory_may_wait(server, &task->starved_since)) {
        memory_refusal(server, whole, &task->err);
        error_format_prefix(&task->err, "job '%s'", task->job->status.job);
    }
    return false;
}

static void start(struct task *task)
{
    struct server *server = task->server;
    if (!plan(task) && !task->nothing_to_do && find_memory(task)) {
        if (task->type->joins)
            gather_followers(task);
        if (task->type->needs_pixels) {
            job_note_use(task->job);
            job_note_use(task->other);
        }
        task->state = TASK_RUNNING;
        server->scheduler.running++;
        uv_queue_work(&server->loop, &task->work, run_on_worker, after_run);
    } else if (task->err.code || task->nothing_to_do) {
        finish_all(task);
    } else {
        task->state = TASK_STARVED;
        TAILQ_INSERT_TAIL(&server->scheduler.starved, task, entry);
    }
}

/* A loop, not recursion: one refusal can make thousands of tasks ready in turn. */
static void pump(struct server *server)
{
    struct scheduler *scheduler = &server->scheduler;
    if (scheduler->pumping)
        return;
    scheduler->pumping = true;
    for (struct task *task; (task = TAILQ_FIRST(&scheduler->ready));) {
        TAILQ_REMOVE(&scheduler->ready, task, entry);
        start(task);
    }
    scheduler->pumping = false;
}

/* One at a time, so that each may take the memory of the jobs that the others wait on. */
void tasks_retry_starved(struct server *server)
{
    struct scheduler *scheduler = &server->scheduler;
    struct task *task;
    for (task = TAILQ_FIRST(&scheduler->starved); task; task = TAILQ_NEXT(task, entry))
        scheduler->retries_left++;
    while (scheduler->retries_left > 0 && (task = TAILQ_FIRST(&scheduler->starved))) {
        scheduler->retries_left--;
        TAILQ_REMOVE(&scheduler->starved, task, entry);
        make_ready(task);
        pump(server);
    }
    scheduler->retries_left = 0;
}

void task_submit(struct server *server, struct task *task, const struct task_type *type, const char *job,
                 const char *other)
{
    *task = (struct task){.type = type, .server = server};
    server->scheduler.unfinished++;
    if (job_hold(server, job, type->creates, &task->job, &task->err) ||
        (other && job_hold(server, other, false, &task->other, &task->err))) {
        finish(task);
        return;
    }
    /* The data lane comes last, so that it is the first to be left. */
    if (type->uses_disk)
        join_lane(task, task->job, LANE_DISK);
    if (task->other && task->other != task->job)
        join_lane(task, task->other, LANE_DATA);
    join_lane(task, task->job, LANE_DATA);
    admit_if_first(task);
    pump(server);
}
