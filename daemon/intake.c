/* Whose payload is read next. Payloads of like size take turns, in order of arrival, in a quarter of the
 * budget, so that their jobs still fit. How long one takes to arrive is up to its sender, so no push waits
 * for a much larger one, nor long for any. */
#include "daemon/sockets.h"

#define INCOMING_SHARE 4
#define UNLIKE_FACTOR 2

static bool is_much_smaller(uint64_t bytes, uint64_t than)
{
    return bytes < than / UNLIKE_FACTOR;
}

static bool stands_in_the_way(const struct call *holder, const struct call *call)
{
    const struct server *server = call->connection->server;
    if (!holder->payload || is_much_smaller(holder->payload_bytes, call->payload_bytes))
        return false;
    return holder->state != CALL_RECEIVING ||
           (!is_much_smaller(call->payload_bytes, holder->payload_bytes) &&
            server_now(server) - holder->receiving_since < server->config.stall_seconds);
}

static bool has_its_turn(const struct call *call)
{
    struct server *server = call->connection->server;
    size_t share = server->config.memory_limit / INCOMING_SHARE, ahead = 0;
    if (server->memory.incoming + call->payload_bytes <= share)
        return true;
    for (struct connection *other = TAILQ_FIRST(&server->connections); other;
         other = TAILQ_NEXT(other, entry))
        for (size_t place = 0; place < other->count; place++)
            if (stands_in_the_way(connection_call(other, place), call))
                ahead += connection_call(other, place)->payload->bytes;
    return ahead == 0 || ahead + call->payload_bytes <= share;
}

/* False if the call must go on waiting. */
static bool feed(struct call *call)
{
    struct connection *connection = call->connection;
    struct server *server = connection->server;
    struct memory *memory = &server->memory;
    if (!has_its_turn(call))
        return false;
    call->payload = buffer_take(server, call->payload_bytes);
    if (!call->payload && (memory->incoming > 0 || server->scheduler.unfinished > 0 || memory->moving > 0) &&
        memory_may_wait(server, &call->starved_since))
        return false;

    TAILQ_REMOVE(&server->hungry, connection, hungry_entry);
    connection->progress_at = call->receiving_since = server_now(server);
    if (call->payload) {
        memory->incoming += call->payload->bytes;
        connection->received = 0;
        call->state = CALL_RECEIVING;
        memory->moving++;
        connection->advance(connection);
    } else {
        struct error err;
        memory_refusal(server, call->payload_bytes, &err);
        call_refuse_payload(call, &err);
    }
    return true;
}

/* False if all must go on waiting. */
static bool feed_next(struct server *server)
{
    uint64_t smallest_waiting = UINT64_MAX;
    for (struct connection *connection = TAILQ_FIRST(&server->hungry); connection;
         connection = TAILQ_NEXT(connection, hungry_entry)) {
        struct call *call = connection_call(connection, connection->count - 1);
        if (!is_much_smaller(call->payload_bytes, smallest_waiting))
            continue;
        if (feed(call))
            return true;
        smallest_waiting = call->payload_bytes;
    }
    return false;
}

void connections_feed_hungry(struct server *server)
{
    while (feed_next(server))
        ;
}
