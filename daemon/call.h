/* Answering a call. */
#ifndef PARITY_DAEMON_CALL_H
#define PARITY_DAEMON_CALL_H

#include "daemon/connection.h"

/* Encodes a successful reply; a worker may do this. body's fields may be NULL. */
int call_encode(struct call *call, struct record body, uint64_t attachment_bytes, struct error *err);
/* Ends a call: with the encoded reply if err is NULL or holds no error, else with the error. */
void call_finish(struct call *call, const struct error *err);
/* Both at once. */
void call_answer(struct call *call, struct record body);
/* Answers with the error, and skips the payload. */
void call_refuse_payload(struct call *call, const struct error *err);
void call_release_input(struct call *call);

static inline struct call *call_of(struct task *task)
{
    return CONTAINER_OF(task, struct call, task);
}

/* A task_type's done, for a run that has encoded the reply. */
void call_task_done(struct task *task);
int check_payload(const struct call *call, uint64_t bytes, struct error *err);

/* Leaves `into` empty if it cannot. */
void encode_error(msgpack_sbuffer *into, const struct error *err);
void close_if_open(int *fd);

#endif
