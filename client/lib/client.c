/* A client's life, and the lock and connection that each of its calls needs. */
#include "client/lib/client.h"

#include <stdlib.h>

#include "base/util.h"

static void before_fork(struct fork_watcher *watcher)
{
    session_expect_child(&CONTAINER_OF(watcher, parity_client, watcher)->session);
}

static void in_child(struct fork_watcher *watcher)
{
    parity_client *client = CONTAINER_OF(watcher, parity_client, watcher);
    if (pthread_mutex_trylock(&client->lock) == 0) {
        pthread_mutex_unlock(&client->lock);
    } else {
        client->torn = true;
        pthread_mutex_init(&client->lock, NULL); /* its owner is not in this process */
    }
    client->inherited = true;
    session_leave_parent(&client->session);
}

int client_lock(parity_client *client, struct error *err)
{
    if (!client)
        return error_set(err, PARITY_EINVAL, "the client is NULL");
    pthread_mutex_lock(&client->lock);
    if (client->inherited) {
        session_inherit(&client->session, client->torn);
        client->inherited = client->torn = false;
    }
    return PARITY_OK;
}

static int run_connected(struct session *session, client_action action, void *context, struct error *err)
{
    session_collect(session, 0);
    int code = session->link.fd >= 0 ? action(session, context, err) : PARITY_ECONNECT;
    if (code != PARITY_ECONNECT || session->link.fd >= 0)
        return code;
    return session_connect(session, err) ? err->code : action(session, context, err);
}

int client_run(parity_client *client, client_action action, void *context)
{
    struct error *err = thread_error();
    if (client_lock(client, err))
        return err->code;
    int code = run_connected(&client->session, action, context, err);
    pthread_mutex_unlock(&client->lock);
    return code;
}

struct one_request {
    const struct request *request;
    const struct cargo *cargo;
    struct record body;
};

static int make_request(struct session *session, void *context, struct error *err)
{
    const struct one_request *one = context;
    return session_request(session, one->request, one->cargo, one->body, err);
}

int client_request(parity_client *client, const struct request *request, const struct cargo *cargo,
                   struct record body)
{
    return client_run(client, make_request, &(struct one_request){request, cargo, body});
}

static void destroy(parity_client *client)
{
    session_finish(&client->session);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

int parity_connect(const parity_options *options, parity_client **client)
{
    struct error *err = thread_error();
    parity_options ours = PARITY_OPTIONS_INIT;
    if (!client)
        return error_set(err, PARITY_EINVAL, "the place for the client is NULL");
    *client = NULL;
    if (options && sized_read(&ours, sizeof ours, options, SIZE_THROUGH(parity_options, inline_only), err))
        return err->code;
    parity_client *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory(err);
    pthread_mutex_init(&made->lock, NULL);
    made->watcher = (struct fork_watcher){.before = before_fork, .in_child = in_child};
    if (session_init(&made->session, &ours, err) || session_connect(&made->session, err) ||
        fork_watch(&made->watcher, err)) {
        destroy(made);
        return err->code;
    }
    *client = made;
    return PARITY_OK;
}

static int sync_all(struct session *session, void *context, struct error *err)
{
    (void)context;
    return session_settle_all(session, err) ? err->code : stream_report(session->streams, true, err);
}

int parity_sync(parity_client *client)
{
    return client_run(client, sync_all, NULL);
}

/* A daemon that has gone is no error if it answered every push first: it may well have saved them. */
static int sync_for_close(struct session *session, struct error *err)
{
    bool unflushed = family_next_unflushed(session_children(session), NULL) != NULL, unanswered = false;
    for (const struct stream *stream = session->streams; stream; stream = stream->next)
        unflushed |= stream->unflushed;
    int code = unflushed ? run_connected(session, sync_all, NULL, err) : PARITY_OK;
    for (const struct stream *stream = session->streams; stream; stream = stream->next)
        unanswered |= stream->unconfirmed || stream->in_flight.pushes > 0;
    if (code && session->link.fd >= 0)
        return code;
    return stream_report(session->streams, true, err) || unanswered ? err->code : PARITY_OK;
}

int parity_close(parity_client *client)
{
    struct error *err = thread_error();
    if (!client)
        return PARITY_OK;
    client_lock(client, err);
    int code = sync_for_close(&client->session, err);
    pthread_mutex_unlock(&client->lock);
    fork_unwatch(&client->watcher);
    destroy(client);
    return code;
}

int parity_get_counters(parity_client *client, parity_counters *counters)
{
    struct error *err = thread_error();
    if (sized_check(counters, SIZE_THROUGH(parity_counters, reconnects), err) || client_lock(client, err))
        return err->code;
    sized_write(counters, &client->session.counters, sizeof client->session.counters);
    pthread_mutex_unlock(&client->lock);
    return PARITY_OK;
}
