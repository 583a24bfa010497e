/* What the loop answers by itself, from its copy of each job's status, however busy the workers are. */
#include "daemon/requests.h"

void status_start(struct call *call)
{
    const struct job *job = job_find(&call->connection->server->jobs, call->request.job);
    if (job) {
        parity_status status = job_status(job);
        call_answer(call, status_record(&status));
    } else {
        struct error err;
        job_missing(call->request.job, &err);
        call_finish(call, &err);
    }
}

void list_start(struct call *call)
{
    const struct job_table *jobs = &call->connection->server->jobs;
    struct job_page page = {0};
    for (size_t i = job_place_after(jobs, call->request.after); i < jobs->count && !page.more; i++) {
        if (!jobs->items[i]->exists)
            continue;
        page.more = page.count == COUNT_OF(page.jobs);
        if (!page.more)
            page.jobs[page.count++] = job_status(jobs->items[i]);
    }
    call_answer(call, page_record(&page));
}

/* Revisions are unique across jobs and only grow, so their sum changes with either. */
static uint64_t current_token(const struct call *call)
{
    const struct job_table *jobs = &call->connection->server->jobs;
    const struct job *job = job_find(jobs, call->request.job), *other = job_find(jobs, call->request.other);
    return (job ? job->revision : 0) + (other ? other->revision : 0);
}

void wait_end(struct connection *connection)
{
    struct call *call = connection->parked;
    uv_timer_stop(&connection->wait_timer);
    connection->parked = NULL;
    connection->server->parked_waits--;
    call->reply.token = current_token(call);
    call_answer(call, reply_record(&call->reply, OP_WAIT));
}

static void on_timeout(uv_timer_t *timer)
{
    wait_end(timer->data);
}

void wait_start(struct call *call)
{
    struct connection *connection = call->connection;
    call->state = CALL_PARKED;
    connection->parked = call;
    connection->server->parked_waits++;
    if (current_token(call) != call->request.token)
        wait_end(connection);
    else
        uv_timer_start(&connection->wait_timer, on_timeout, call->request.timeout_ms, 0);
}

void waits_notify(struct server *server)
{
    for (struct connection *connection = TAILQ_FIRST(&server->connections);
         connection && server->parked_waits; connection = TAILQ_NEXT(connection, entry))
        if (connection->parked && current_token(connection->parked) != connection->parked->request.token)
            wait_end(connection);
}
