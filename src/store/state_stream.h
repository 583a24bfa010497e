/* Sequential bytes with a running checksum. After an error it moves nothing more, and keeps the error. */
#ifndef PARITY_STORE_STATE_STREAM_H
#define PARITY_STORE_STATE_STREAM_H

#include <xxhash.h>

#include "store/state.h"

struct state_stream {
    struct state_place place;
    uint64_t at;
    XXH3_state_t *hash;
    uint8_t *buffer; /* writes to a file gather here, and small reads come from here */
    size_t buffered;
    uint64_t buffered_from; /* when reading */
    struct error *err;
    int code;
};

int state_stream_init(struct state_stream *stream, struct state_place place, struct error *err);
void state_stream_finish(struct state_stream *stream);
/* Keeps an earlier error, which is then the cause. */
int state_stream_damaged(struct state_stream *stream, const char *how);

int state_stream_read(struct state_stream *stream, void *bytes, size_t count);
/* From anywhere, moving neither the stream nor its checksum. */
int state_stream_peek(struct state_stream *stream, uint64_t at, void *bytes, size_t count);
int state_stream_skip_to(struct state_stream *stream, uint64_t at);
/* Of all the bytes so far. */
int state_stream_read_checksum(struct state_stream *stream, const char *failure);

void state_stream_write(struct state_stream *stream, const void *bytes, size_t count);
void state_stream_write_checksum(struct state_stream *stream);
int state_stream_flush(struct state_stream *stream);

#endif
