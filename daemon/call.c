#include "daemon/call.h"

#include <inttypes.h>
#include <unistd.h>

void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void call_release_input(struct call *call)
{
    struct server *server = call->connection->server;
    close_if_open(&call->fd);
    if (call->payload)
        server->memory.incoming -= call->payload->bytes;
    buffer_give(server, call->payload);
    call->payload = NULL;
}

void encode_error(msgpack_sbuffer *into, const struct error *err)
{
    struct error ignored;
    struct reply_head head = {.ok = false};
    copy_text(head.error, sizeof head.error, error_name(err->code));
    copy_text(head.message, sizeof head.message, err->message);
    struct record record = reply_head_record(&head);
    if (codec_pack_frame(into, &record, 1, 0, &ignored))
        msgpack_sbuffer_clear(into);
}

int call_encode(struct call *call, struct record body, uint64_t attachment_bytes, struct error *err)
{
    static const struct reply_head success = {.ok = true};
    struct record records[] = {reply_head_record(&success), body};
    call->attachment_bytes = attachment_bytes;
    return codec_pack_frame(&call->encoded, records, COUNT_OF(records), attachment_bytes, err);
}

void call_finish(struct call *call, const struct error *err)
{
    if (err && err->code) {
        encode_error(&call->encoded, err);
        call->attachment_bytes = 0;
    }
    call_release_input(call);
    call->state = CALL_ANSWERED;
    call->connection->advance(call->connection);
}

void call_answer(struct call *call, struct record body)
{
    struct error err;
    call_finish(call, call_encode(call, body, 0, &err) ? &err : NULL);
}

void call_refuse_payload(struct call *call, const struct error *err)
{
    call->connection->to_discard = call->payload_bytes;
    call_finish(call, err);
}

int check_payload(const struct call *call, uint64_t bytes, struct error *err)
{
    if (call->payload_bytes == bytes)
        return PARITY_OK;
    return error_set(err, PARITY_EPROTOCOL,
                     "the payload has %" PRIu64 " bytes, and this request takes %" PRIu64,
                     call->payload_bytes, bytes);
}

void call_task_done(struct task *task)
{
    call_of(task)->attachment = task->scratch;
    task->server->memory.moving += task->scratch != NULL;
    call_finish(call_of(task), &task->err);
}
