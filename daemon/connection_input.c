/* Reading requests. A peer that sends faster than its work is done, or than memory allows, is simply not
 * read from for a while. */
#include <inttypes.h>
#include <unistd.h>

#include "daemon/requests.h"
#include "daemon/sockets.h"

/* A peer must move this much, or finish its message, in each stall timeout: a trickle holds memory too. */
#define PROGRESS_BYTES ((size_t)64 << 10)
#define LARGEST_PAYLOAD (256 * LIMIT_PIXELS)

static struct call *newest_call(struct connection *connection, enum call_state state)
{
    struct call *call = connection->count ? connection_call(connection, connection->count - 1) : NULL;
    return call && call->state == state ? call : NULL;
}

bool connection_is_mid_message(struct connection *connection)
{
    return connection->reader.received > 0 || connection->to_discard > 0 ||
           newest_call(connection, CALL_RECEIVING);
}

bool connection_wants_input(struct connection *connection)
{
    return !connection->input_ended && !newest_call(connection, CALL_HUNGRY) &&
           (connection->count < LIMIT_PIPELINE || connection_is_mid_message(connection));
}

void connection_note_progress(struct connection *connection, size_t bytes)
{
    connection->progress_bytes += bytes;
    if (connection->progress_bytes >= PROGRESS_BYTES) {
        connection->progress_bytes = 0;
        connection->progress_at = server_now(connection->server);
    }
}

void connection_end_input(struct connection *connection)
{
    struct call *hungry = newest_call(connection, CALL_HUNGRY),
                *partial = hungry ? hungry : newest_call(connection, CALL_RECEIVING);
    if (hungry) {
        TAILQ_REMOVE(&connection->server->hungry, connection, hungry_entry);
        server_wake(connection->server);
    }
    if (partial) {
        connection->server->memory.moving -= partial != hungry;
        call_release_input(partial);
        request_finish(&partial->request);
        connection->count--;
    }
    close_if_open(&connection->passed_fd);
    connection->reader.received = connection->to_discard = 0;
    connection->input_ended = true;
}

static struct call *new_call(struct connection *connection)
{
    struct call *call = connection_call(connection, connection->count++);
    call->connection = connection;
    call->state = CALL_READY;
    call->payload_bytes = connection->reader.prefix.payload_bytes;
    call->reply = (struct reply){0};
    call->fd = connection->passed_fd;
    connection->passed_fd = -1;
    return call;
}

/* For errors after which the stream cannot be followed. */
static void refuse_and_hang_up(struct call *call, const struct error *err)
{
    connection_end_input(call->connection);
    call_finish(call, err);
}

static void take_request(struct connection *connection)
{
    struct server *server = connection->server;
    struct call *call = new_call(connection);
    struct error err;
    msgpack_object map;
    if (frame_reader_parse(&connection->reader, &server->parsed, &map, &err) ||
        request_unpack(&map, &call->request, &err) ||
        request_unpack_layers(&map, &call->request, &call->layers, &err) || request_check(call, &err) ||
        (call->payload_bytes > server->config.memory_limit &&
         memory_refusal(server, call->payload_bytes, &err))) {
        if (!connection->greeted || call->payload_bytes > LARGEST_PAYLOAD)
            refuse_and_hang_up(call, &err);
        else
            call_refuse_payload(call, &err);
    } else if (call->payload_bytes > 0) {
        call->state = CALL_HUNGRY;
        call->starved_since = 0;
        TAILQ_INSERT_TAIL(&server->hungry, connection, hungry_entry);
        connections_feed_hungry(server);
    }
}

static void take_descriptors(struct connection *connection, struct msghdr *message)
{
    const struct cmsghdr *header = CMSG_FIRSTHDR(message);
    if (!header || header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
        close_if_open(&connection->passed_fd);
        memcpy(&connection->passed_fd, CMSG_DATA(header) + at, sizeof(int));
    }
}

/* Returns the bytes read: 0 when there are none for now, or ever. */
static size_t receive(struct connection *connection, void *into, size_t most)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
    struct msghdr message = {.msg_iov = &(struct iovec){into, most},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t got = recvmsg(connection->fd, &message, MSG_CMSG_CLOEXEC);
    if (got <= 0) {
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            connection_end_input(connection);
        return 0;
    }
    take_descriptors(connection, &message);
    if (connection->to_discard || newest_call(connection, CALL_RECEIVING))
        close_if_open(&connection->passed_fd); /* no request would claim it */
    connection_note_progress(connection, (size_t)got);
    return (size_t)got;
}

static size_t read_payload(struct call *call, size_t most)
{
    struct connection *connection = call->connection;
    size_t got = receive(connection, (char *)call->payload->memory + connection->received,
                         MIN(most, call->payload_bytes - connection->received));
    connection->received += got;
    if (got > 0 && connection->received == call->payload_bytes) {
        call->state = CALL_READY;
        connection->server->memory.moving--;
    }
    return got;
}

static size_t read_refused(struct connection *connection)
{
    char discarded[1 << 16];
    size_t got = receive(connection, discarded, MIN(sizeof discarded, connection->to_discard));
    connection->to_discard -= got;
    return got;
}

static size_t read_map(struct connection *connection)
{
    struct error err;
    void *into;
    size_t wanted = frame_reader_space(&connection->reader, &into);
    if (connection->reader.received == 0 && !connection->write_blocked)
        connection->progress_at = server_now(connection->server);
    size_t got = receive(connection, into, wanted);
    if (got > 0 && frame_reader_advance(&connection->reader, got, &err))
        refuse_and_hang_up(new_call(connection), &err);
    else if (got > 0 && frame_reader_space(&connection->reader, &into) == 0)
        take_request(connection);
    return got;
}

size_t connection_read(struct connection *connection, size_t most)
{
    struct call *receiving = newest_call(connection, CALL_RECEIVING);
    return receiving                ? read_payload(receiving, most)
           : connection->to_discard ? read_refused(connection)
                                    : read_map(connection);
}
