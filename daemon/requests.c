#include "daemon/requests.h"

#include "base/names.h"

static int hello_check(struct call *call, struct error *err)
{
    if (call->request.version == 0)
        return error_set(err, PARITY_EPROTOCOL, "a hello needs a 'version' of 1 or more");
    if (check_payload(call, 0, err))
        return err->code;
    call->connection->greeted = true;
    return PARITY_OK;
}

static void hello_start(struct call *call)
{
    call->reply.version = MIN(call->request.version, PROTOCOL_VERSION);
    call->connection->version = call->reply.version;
    copy_text(call->reply.server, sizeof call->reply.server, PARITY_VERSION);
    call_answer(call, reply_record(&call->reply, OP_HELLO));
}

static void buffer_start(struct call *call)
{
    struct connection *connection = call->connection;
    struct error err = {0};
    int64_t slot = call->request.buffer;
    if (slot < 0 || slot >= LIMIT_SHARED_BUFFERS)
        error_format(&err, PARITY_EINVAL, "'buffer' must be from 0 to %u", LIMIT_SHARED_BUFFERS - 1);
    else if (shared_buffer_map(connection->server, &connection->shared[slot], call->fd, &err) == PARITY_OK)
        call_encode(call, (struct record){0}, 0, &err);
    call_finish(call, &err);
}

static void dashboard_start(struct call *call)
{
    struct error err = {0};
    copy_text(call->reply.url, sizeof call->reply.url, call->connection->server->dashboard_url);
    if (call->reply.url[0])
        call_encode(call, reply_record(&call->reply, OP_DASHBOARD), 0, &err);
    else
        error_format(&err, PARITY_EINVAL, "parityd has no dashboard; start it with --http 127.0.0.1:PORT");
    call_finish(call, &err);
}

static const struct {
    bool names_job;
    int (*check)(struct call *call, struct error *err); /* NULL: it takes no payload */
    void (*start)(struct call *call);
} handlers[OP_COUNT] = {
    [OP_HELLO] = {false, hello_check, hello_start}, [OP_BUFFER] = {false, NULL, buffer_start},
    [OP_PUSH] = {true, push_check, push_start},     [OP_SOURCE] = {true, NULL, source_start},
    [OP_FLUSH] = {true, NULL, flush_start},         [OP_STATUS] = {true, NULL, status_start},
    [OP_LIST] = {false, NULL, list_start},          [OP_WAIT] = {true, NULL, wait_start},
    [OP_ASK] = {false, ask_check, ask_start},       [OP_LAYERS] = {true, NULL, layers_start},
    [OP_PICTURE] = {true, NULL, picture_start},     [OP_SAVE] = {true, NULL, save_start},
    [OP_LOAD] = {true, load_check, load_start},     [OP_SEAL] = {true, NULL, seal_start},
    [OP_DROP] = {true, NULL, drop_start},           [OP_DASHBOARD] = {false, NULL, dashboard_start},
};

int request_check(struct call *call, struct error *err)
{
    uint32_t op = call->request.op;
    if (!call->connection->greeted && op != OP_HELLO)
        return error_set(err, PARITY_EPROTOCOL, "the first request must be a hello");
    if (handlers[op].names_job && check_job_name(call->request.job, err))
        return err->code;
    return handlers[op].check ? handlers[op].check(call, err) : check_payload(call, 0, err);
}

void request_start(struct call *call)
{
    handlers[call->request.op].start(call);
}
