/* The operations of PROTOCOL.md. */
#ifndef PARITY_DAEMON_REQUESTS_H
#define PARITY_DAEMON_REQUESTS_H

#include "daemon/call.h"

/* All that can be refused before the payload is read. */
int request_check(struct call *call, struct error *err);
/* Ends in call_finish, now or later. */
void request_start(struct call *call);

/* op_push.c */
int push_check(struct call *call, struct error *err);
void push_start(struct call *call);
void source_start(struct call *call);

/* op_ask.c */
int ask_check(struct call *call, struct error *err);
void ask_start(struct call *call);
/* Answers a push that was applied, or a look at a source, with the verdict of any question that it carried.
 */
void answer_with_attached(struct call *call);

/* op_picture.c */
void layers_start(struct call *call);
void picture_start(struct call *call);

/* op_status.c */
void status_start(struct call *call);
void list_start(struct call *call);
void wait_start(struct call *call);
void wait_end(struct connection *connection);
void waits_notify(struct server *server);

/* op_state.c */
void flush_start(struct call *call);
void save_start(struct call *call);
int load_check(struct call *call, struct error *err);
void load_start(struct call *call);
void seal_start(struct call *call);
void drop_start(struct call *call);

#endif
