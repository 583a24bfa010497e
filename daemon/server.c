#include "daemon/server.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/checkpoint.h"
#include "daemon/http/http.h"
#include "daemon/requests.h"
#include "daemon/service.h"
#include "daemon/sockets.h"
#include "daemon/state_directory.h"

/* At equal priority, one reply in fifty waited milliseconds for a fold's time slice to end. */
#define WORKER_NICENESS 10
#define LONGEST_TICK_SECONDS 1.0

static const int stop_signals[] = {SIGTERM, SIGINT};

static void close_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void close_all(struct server *server)
{
    server->closed = true;
    uv_walk(&server->loop, close_handle, NULL);
}

static void on_wake(uv_idle_t *idle)
{
    struct server *server = CONTAINER_OF(idle, struct server, wake);
    uv_idle_stop(idle);
    tasks_retry_starved(server);
    connections_feed_hungry(server);
    waits_notify(server);
    if (server->checkpoints_due || server->stopping)
        checkpoints_start_due(server);
    if (server->stopping && server->connection_count == 0 && server->scheduler.unfinished == 0)
        close_all(server);
}

void server_stop(struct server *server)
{
    if (server->stopping)
        return;
    server->stopping = true;
    service_stopping();
    listener_pause(&server->listener);
    connections_stop(server);
    checkpoints_forget_failures(server);
    server_wake(server);
}

static void on_signal(uv_signal_t *signal, int number)
{
    (void)number;
    server_stop(signal->data);
}

static void on_tick(uv_timer_t *tick)
{
    struct server *server = CONTAINER_OF(tick, struct server, tick);
    service_alive();
    if (server->config.exit_with_parent && getppid() != server->parent)
        server_stop(server);
    if (!server->stopping)
        listener_resume(&server->listener);
    double late = server_now(server) - server->ticked_at - (double)uv_timer_get_repeat(tick) / 1000;
    server->ticked_at = server_now(server);
    connections_end_stalled(server, MAX(late, 0));
    buffers_trim(server);
    server->checkpoints_due = true;
    server_wake(server);
}

static void start_handles(struct server *server)
{
    const struct config *config = &server->config;
    double seconds =
        MIN(MIN(config->checkpoint_seconds, config->stall_seconds), service_watchdog_seconds()) / 4;
    uint64_t tick_ms = (uint64_t)MAX(10, 1000 * MIN(seconds, LONGEST_TICK_SECONDS));
    uv_idle_init(&server->loop, &server->wake);
    uv_timer_init(&server->loop, &server->tick);
    uv_timer_start(&server->tick, on_tick, tick_ms, tick_ms);
    server->ticked_at = server_now(server);

    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        uv_signal_init(&server->loop, &server->signals[i]);
        server->signals[i].data = server;
        uv_signal_start(&server->signals[i], on_signal, stop_signals[i]);
    }
}

static void do_nothing(uv_work_t *work)
{
    (void)work;
}

/* Threads inherit the priority of the one that starts them, and a thread cannot take its own back. */
static void start_workers_from_here(void *context)
{
    struct server *server = context;
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + WORKER_NICENESS);
    server->threads = thread_pool_create(server->config.threads);
    uv_queue_work(&server->loop, &server->first_work, do_nothing, NULL); /* starts libuv's threads */
}

static void mask_stop_signals(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        sigaddset(&set, stop_signals[i]);
    pthread_sigmask(how, &set, NULL);
}

/* The workers inherit the block, so only the loop takes a stop signal, and only once they have started:
 * gcc 12's ThreadSanitizer can lose one that comes sooner. Unblocking also undoes a parent's block. */
static int start_workers(struct server *server, struct error *err)
{
    uv_thread_t starter;
    mask_stop_signals(SIG_BLOCK);
    int status = uv_thread_create(&starter, start_workers_from_here, server);
    if (status < 0)
        return error_set(err, PARITY_ENOMEM, "cannot start the workers: %s", uv_strerror(status));
    uv_thread_join(&starter);
    mask_stop_signals(SIG_UNBLOCK);
    return PARITY_OK;
}

int server_init(struct server *server, const struct config *config, struct error *err)
{
    *server = (struct server){.config = *config,
                              .on_wake = on_wake,
                              .parent = getppid(),
                              .state_fd = -1,
                              .state_lock = -1,
                              .listener = {.fd = -1, .lock = -1}};
    TAILQ_INIT(&server->connections);
    TAILQ_INIT(&server->hungry);
    scheduler_init(&server->scheduler);
    int status = uv_loop_init(&server->loop);
    if (status < 0)
        return error_set(err, PARITY_EIO, "cannot start the event loop: %s", uv_strerror(status));
    start_handles(server);
    if (job_table_init(&server->jobs, err) || listener_claim(&server->listener, config, err) ||
        state_directory_open(server, err) || listener_open(server, err) || jobs_adopt_stored(server, err) ||
        http_start(server, err) || start_workers(server, err)) {
        close_all(server);
        uv_run(&server->loop, UV_RUN_DEFAULT);
        server_finish(server);
        return err->code;
    }
    return PARITY_OK;
}

bool server_run(struct server *server)
{
    service_ready();
    uv_run(&server->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < server->jobs.count; i++)
        if (job_is_unsaved(server, server->jobs.items[i]))
            return false;
    return true;
}

void server_finish(struct server *server)
{
    http_finish(server);
    listener_finish(&server->listener);
    thread_pool_destroy(server->threads);
    job_table_finish(&server->jobs);
    buffers_free_idle(server);
    object_pool_finish(&server->parsed);
    uv_loop_close(&server->loop);
    state_directory_close(server);
}
