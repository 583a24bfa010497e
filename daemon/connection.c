#include "daemon/sockets.h"

#include <stdlib.h>
#include <unistd.h>

#include "daemon/requests.h"

#define BYTES_PER_TURN ((size_t)256 << 10) /* from or to one peer, before the others get a turn */
#define READS_PER_TURN 16

static void connection_advance(struct connection *connection);
static void connection_abandon(struct connection *connection);

static void retire_first_call(struct connection *connection)
{
    struct call *call = connection_call(connection, 0);
    call_release_input(call);
    request_finish(&call->request);
    connection->advance_again |= call->attachment != NULL; /* the next call has waited for this */
    connection->server->memory.moving -= call->attachment != NULL;
    buffer_give(connection->server, call->attachment);
    call->attachment = NULL;
    connection->sent = 0;
    connection->write_blocked = false;
    connection->progress_at = server_now(connection->server);
    /* Starting over keeps an unhurried client to one call's memory. */
    connection->first = --connection->count ? (connection->first + 1) % LIMIT_PIPELINE : 0;
}

/* True once the whole reply has gone. */
static bool send_reply(struct connection *connection, const struct call *call)
{
    size_t map_sent = MIN(connection->sent, call->encoded.size),
           attachment_sent = connection->sent - map_sent;
    struct iovec parts[2] = {{call->encoded.data + map_sent, call->encoded.size - map_sent}};
    if (call->attachment_bytes)
        parts[1] = (struct iovec){(char *)call->attachment->memory + attachment_sent,
                                  MIN(call->attachment_bytes - attachment_sent, BYTES_PER_TURN)};
    ssize_t sent = sendmsg(connection->fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    connection->deaf = sent < 0 && errno != EAGAIN && errno != EINTR;
    if (connection->deaf)
        return true;
    if (call->encoded.size == 0)
        connection_abandon(connection);
    if (!connection->write_blocked)
        connection->progress_at = server_now(connection->server);
    if (sent > 0) {
        connection->sent += (size_t)sent;
        connection_note_progress(connection, (size_t)sent);
    }
    connection->write_blocked = connection->sent < call->encoded.size + call->attachment_bytes;
    return !connection->write_blocked;
}

static void send_replies(struct connection *connection)
{
    while (connection->count > 0) {
        const struct call *call = connection_call(connection, 0);
        bool finished = connection->abandoned ? call->state != CALL_STARTED
                                              : call->state == CALL_ANSWERED &&
                                                    (connection->deaf || send_reply(connection, call));
        if (!finished)
            return;
        retire_first_call(connection);
    }
}

/* Ends the session's other connections, but only older ones: the hello of a connection that the client gave
 * up on may be read last. */
static void take_over_session(struct connection *connection, const char *session)
{
    for (struct connection *other = TAILQ_FIRST(&connection->server->connections);
         session[0] && other != connection; other = TAILQ_NEXT(other, entry))
        if (strcmp(other->session, session) == 0)
            connection_abandon(other);
    copy_text(connection->session, sizeof connection->session, session);
}

/* A call waits for those before it, except that pushes to one job queue up in its lane, which keeps their
 * order and lets them fold together. It also waits for a reply's payload to leave, so that a client that does
 * not read holds only one. */
static void start_calls(struct connection *connection)
{
    const struct request *running = NULL;
    for (size_t place = 0; place < connection->count && !connection->abandoned; place++) {
        struct call *call = connection_call(connection, place);
        const struct request *request = &call->request;
        if (call->state == CALL_READY) {
            if (running &&
                (running->op != OP_PUSH || request->op != OP_PUSH || strcmp(running->job, request->job) != 0))
                return;
            call->state = CALL_STARTED;
            if (request->op == OP_HELLO)
                take_over_session(connection, request->session);
            request_start(call);
        }
        if (call->state != CALL_ANSWERED || call->attachment)
            running = request;
    }
}

static void on_closed(uv_handle_t *handle)
{
    struct connection *connection = handle->data;
    struct server *server = connection->server;
    if (--connection->open_handles > 0)
        return;
    close(connection->fd);
    for (size_t i = 0; i < LIMIT_SHARED_BUFFERS; i++)
        shared_buffer_unmap(server, &connection->shared[i]);
    for (size_t i = 0; i < LIMIT_PIPELINE; i++) {
        msgpack_sbuffer_destroy(&connection->calls[i].encoded);
        free(connection->calls[i].layers);
    }
    if (connection->has_temporary_jobs)
        jobs_end_temporary(server, connection);
    TAILQ_REMOVE(&server->connections, connection, entry);
    server->connection_count--;
    free(connection->reader.map);
    free(connection);
    server_wake(server);
}

/* A peer that exits with replies unread leaves an error on the socket, and libuv stops polling it. The pushes
 * that it sent before are still there to read, and their calls returned success. */
static void note_socket_error(struct connection *connection)
{
    int cause = 0;
    getsockopt(connection->fd, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    connection->events = 0;
    connection->deaf = true;
    if (cause != ECONNRESET)
        connection_abandon(connection);
}

static void read_for_a_turn(struct connection *connection)
{
    size_t budget = BYTES_PER_TURN, got = 1;
    for (int reads = 0; got > 0 && budget > 0 && reads < READS_PER_TURN && connection_wants_input(connection);
         reads++) {
        got = connection_read(connection, budget);
        budget -= MIN(got, budget);
        if (!connection_is_mid_message(connection))
            connection_advance(connection);
    }
}

static void on_events(uv_poll_t *poll, int status, int events)
{
    struct connection *connection = poll->data;
    if (status < 0)
        note_socket_error(connection);
    else if (events & UV_READABLE)
        read_for_a_turn(connection);
    if ((events & UV_DISCONNECT) && connection->parked)
        wait_end(connection);
    connection_advance(connection);
}

static void watch_socket(struct connection *connection)
{
    int events = (connection_wants_input(connection) ? UV_READABLE : 0) |
                 (connection->parked ? UV_DISCONNECT : 0) |
                 (connection->write_blocked && !connection->abandoned ? UV_WRITABLE : 0);
    if (events != connection->events)
        uv_poll_start(&connection->poll, events, on_events); /* no events stops it */
    connection->events = events;
}

/* Does whatever can be done now. Finishing a call leads back here, hence the loop in place of recursion. */
static void connection_advance(struct connection *connection)
{
    connection->advance_again = true;
    if (connection->advancing || connection->closing)
        return;
    connection->advancing = true;
    while (connection->advance_again) {
        connection->advance_again = false;
        start_calls(connection);
        if (connection->parked && connection->input_ended)
            wait_end(connection);
        send_replies(connection);
        if (connection->write_blocked && connection->server->stopping && !connection->abandoned)
            connection_abandon(connection);
    }
    connection->advancing = false;

    connection->closing = connection->input_ended && connection->count == 0;
    if (connection->closing) {
        uv_close((uv_handle_t *)&connection->poll, on_closed);
        uv_close((uv_handle_t *)&connection->wait_timer, on_closed);
    } else {
        watch_socket(connection);
    }
}

static void connection_abandon(struct connection *connection)
{
    connection->abandoned = true;
    connection_end_input(connection);
    if (connection->parked)
        wait_end(connection);
    connection_advance(connection);
}

/* The client reads this as the reply to its hello. */
static void turn_away(int fd, const struct error *err)
{
    msgpack_sbuffer reply = {0};
    encode_error(&reply, err);
    send(fd, reply.data, reply.size, MSG_NOSIGNAL);
    msgpack_sbuffer_destroy(&reply);
    close(fd);
}

void connection_accept(struct server *server, int fd)
{
    struct error err;
    if (server->connection_count >= LIMIT_CONNECTIONS) {
        error_format(&err, PARITY_ELIMIT, "parityd is at its limit of %u connections", LIMIT_CONNECTIONS);
        turn_away(fd, &err);
        return;
    }
    struct connection *connection = calloc(1, sizeof *connection);
    if (!connection || uv_poll_init(&server->loop, &connection->poll, fd) < 0) {
        free(connection);
        error_no_memory(&err);
        turn_away(fd, &err);
        return;
    }
    uv_timer_init(&server->loop, &connection->wait_timer);
    connection->poll.data = connection->wait_timer.data = connection;
    connection->open_handles = 2;
    connection->server = server;
    connection->advance = connection_advance;
    connection->fd = fd;
    connection->passed_fd = -1;
    connection->reader = (struct frame_reader){.limit = LIMIT_REQUEST_BYTES};
    connection->progress_at = server_now(server);
    TAILQ_INSERT_TAIL(&server->connections, connection, entry);
    server->connection_count++;
    watch_socket(connection);
}

void connections_end_stalled(struct server *server, double stood_still)
{
    double deadline = server_now(server) - server->config.stall_seconds;
    for (struct connection *connection = TAILQ_FIRST(&server->connections); connection;
         connection = TAILQ_NEXT(connection, entry)) {
        connection->progress_at = MIN(connection->progress_at + stood_still, server_now(server));
        bool owes_bytes = !connection->greeted || connection_is_mid_message(connection);
        if (connection->abandoned || !(owes_bytes || connection->write_blocked) ||
            connection->progress_at > deadline)
            continue;
        log_line("closed a connection that %s for %g s",
                 connection->write_blocked ? "read no replies" : "left a request unfinished",
                 server->config.stall_seconds);
        connection_abandon(connection);
    }
}

void connections_stop(struct server *server)
{
    for (struct connection *connection = TAILQ_FIRST(&server->connections); connection;
         connection = TAILQ_NEXT(connection, entry)) {
        connection_end_input(connection);
        connection_advance(connection);
    }
}
