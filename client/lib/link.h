/* One connection to the daemon: whole messages, with every wait bounded. Any failure here closes it, since
 * the stream's place is then unknown. */
#ifndef PARITY_LIB_LINK_H
#define PARITY_LIB_LINK_H

#include <sys/uio.h>
#include <sys/un.h>

#include "proto/messages.h"

struct link {
    int fd; /* -1 when closed */
    struct sockaddr_un address;
    uint32_t timeout_ms;
    uint32_t version; /* of the protocol, as the last hello agreed */
    msgpack_sbuffer out;
    struct object_pool pool;
    struct frame_reader reader;
    char reply_map[LIMIT_REPLY_BYTES];
};

/* What goes with a request. */
struct cargo {
    struct iovec parts[2]; /* its payload */
    uint64_t later_bytes;  /* more payload, which link_send_bytes sends */
    const int *fd;         /* to pass; may be NULL */
};

int link_open(struct link *link, struct error *err);
void link_close(struct link *link);
/* Also frees its memory. It can be opened again. */
void link_finish(struct link *link);

/* Refuses a request that this daemon would misread or partly ignore. That leaves the link open. */
int link_check_version(const struct link *link, const struct request *request, struct error *err);
/* Checks that first. cargo may be NULL. */
int link_send(struct link *link, const struct request *request, const struct cargo *cargo, struct error *err);
int link_send_bytes(struct link *link, const void *bytes, size_t count, struct error *err);

/* Whether a reply, or the end of the stream, is there to read within that time. */
bool link_has_input(const struct link *link, double seconds);
/* Reads a reply into body's object. A refusal is returned as its error, and leaves the link open. The
 * reply's payload, reader.prefix.payload_bytes of it, is then the caller's to read. */
int link_receive(struct link *link, uint32_t extra_ms, struct record body, struct error *err);
/* NULL discards. */
int link_receive_bytes(struct link *link, void *bytes, uint64_t count, struct error *err);

#endif
