#include "store/state_stream.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic_file.h"

#define BUFFER_BYTES ((size_t)256 << 10)
#define READ_AHEAD ((size_t)16 << 10)

int state_stream_init(struct state_stream *stream, struct state_place place, struct error *err)
{
    *stream = (struct state_stream){.place = place, .err = err};
    stream->hash = XXH3_createState();
    stream->buffer = malloc(BUFFER_BYTES);
    if (stream->hash && stream->buffer)
        XXH3_64bits_reset(stream->hash);
    else
        stream->code = error_no_memory(err);
    return stream->code;
}

void state_stream_finish(struct state_stream *stream)
{
    XXH3_freeState(stream->hash);
    free(stream->buffer);
}

int state_stream_damaged(struct state_stream *stream, const char *how)
{
    if (!stream->code)
        stream->code = error_set(stream->err, PARITY_EFORMAT, "the state file is damaged: %s", how);
    return stream->code;
}

static int cut_short(struct error *err)
{
    return error_set(err, PARITY_EFORMAT, "the state file is empty or truncated");
}

static int read_file(const struct state_stream *stream, uint64_t at, void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(stream->place.fd, (char *)bytes + done, count - done, (off_t)(at + done));
        if (got == 0)
            return cut_short(stream->err);
        if (got < 0 && errno != EINTR)
            return error_set(stream->err, PARITY_EIO, "%s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return PARITY_OK;
}

static int read_ahead(struct state_stream *stream, uint64_t at, void *bytes, size_t count)
{
    if (at < stream->buffered_from || at + count > stream->buffered_from + stream->buffered) {
        stream->buffered_from = at;
        stream->buffered = MIN(READ_AHEAD, stream->place.bytes - at);
        if (read_file(stream, at, stream->buffer, stream->buffered))
            return stream->err->code;
    }
    memcpy(bytes, stream->buffer + (at - stream->buffered_from), count);
    return PARITY_OK;
}

int state_stream_peek(struct state_stream *stream, uint64_t at, void *bytes, size_t count)
{
    if (stream->code || count == 0)
        return stream->code;
    if (at > stream->place.bytes || count > stream->place.bytes - at)
        return stream->code = cut_short(stream->err);
    if (!stream->place.memory)
        return stream->code = count < READ_AHEAD / 4 ? read_ahead(stream, at, bytes, count)
                                                     : read_file(stream, at, bytes, count);
    memcpy(bytes, (const char *)stream->place.memory + at, count);
    return PARITY_OK;
}

int state_stream_read(struct state_stream *stream, void *bytes, size_t count)
{
    if (state_stream_peek(stream, stream->at, bytes, count))
        return stream->code;
    XXH3_64bits_update(stream->hash, bytes, count);
    stream->at += count;
    return PARITY_OK;
}

int state_stream_skip_to(struct state_stream *stream, uint64_t at)
{
    uint8_t skipped[1 << 16];
    while (!stream->code && stream->at < at)
        state_stream_read(stream, skipped, MIN(sizeof skipped, at - stream->at));
    return stream->code;
}

int state_stream_read_checksum(struct state_stream *stream, const char *failure)
{
    if (stream->code)
        return stream->code;
    XXH64_hash_t computed = XXH3_64bits_digest(stream->hash), stored = 0;
    state_stream_read(stream, &stored, sizeof stored);
    return stored == computed ? stream->code : state_stream_damaged(stream, failure);
}

int state_stream_flush(struct state_stream *stream)
{
    if (!stream->code)
        stream->code = write_all(stream->place.fd, stream->buffer, stream->buffered, stream->err);
    stream->buffered = 0;
    return stream->code;
}

void state_stream_write(struct state_stream *stream, const void *bytes, size_t count)
{
    if (stream->code || count == 0)
        return;
    XXH3_64bits_update(stream->hash, bytes, count);
    if (stream->place.memory)
        memcpy((char *)stream->place.memory + stream->at, bytes, count);
    for (size_t done = 0, part; !stream->place.memory && done < count; done += part) {
        part = MIN(count - done, BUFFER_BYTES - stream->buffered);
        memcpy(stream->buffer + stream->buffered, (const char *)bytes + done, part);
        stream->buffered += part;
        if (stream->buffered == BUFFER_BYTES)
            state_stream_flush(stream);
    }
    stream->at += count;
}

void state_stream_write_checksum(struct state_stream *stream)
{
    XXH64_hash_t checksum = stream->code ? 0 : XXH3_64bits_digest(stream->hash);
    state_stream_write(stream, &checksum, sizeof checksum);
}
