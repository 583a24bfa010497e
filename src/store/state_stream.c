#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "store/state_format.h"

#define WRITE_BUFFER_BYTES ((size_t)256 << 10)

uint64_t state_bytes_for(const struct state_header *header)
{
    struct grid grid;
    grid_init(&grid, header->width, header->height);
    uint64_t records = header->sources * sizeof(struct stored_source) +
                       ((uint64_t)header->fingerprints + header->archived) * sizeof(uint64_t) +
                       header->milestones * sizeof(struct stored_milestone) +
                       header->arrivals * sizeof(struct stored_arrival);
    uint64_t moments = 3 * sizeof(double) * (3 * grid.cells + 2 * (uint64_t)grid.width * grid.height);
    uint64_t pairs =
        header->pair_groups * (sizeof(struct state_pair_group) + 3 * sizeof(double) * grid.blocks) +
        (header->pair_groups ? LIMIT_PAIR_INDEX / 8 : 0);
    return sizeof(struct state_preamble) + sizeof *header + records + moments + pairs + sizeof(XXH64_hash_t);
}

int state_stream_init(struct state_stream *stream, struct state_place place, struct error *err)
{
    *stream = (struct state_stream){.place = place, .err = err};
    stream->hash = XXH3_createState();
    stream->buffer = malloc(WRITE_BUFFER_BYTES);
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

static int cut_short(struct error *err)
{
    return error_set(err, PARITY_EFORMAT, "the state file is empty or truncated");
}

static int read_file(const struct state_stream *stream, void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t got = pread(stream->place.fd, (char *)bytes + done, count - done, (off_t)(stream->at + done));
        if (got == 0)
            return cut_short(stream->err);
        if (got < 0 && errno != EINTR)
            return error_set(stream->err, PARITY_EIO, "%s", strerror(errno));
        done += got > 0 ? (size_t)got : 0;
    }
    return PARITY_OK;
}

int state_stream_read(struct state_stream *stream, void *bytes, size_t count)
{
    if (stream->code || count == 0)
        return stream->code;
    if (count > stream->place.bytes - stream->at)
        return stream->code = cut_short(stream->err);
    if (stream->place.memory)
        memcpy(bytes, (const char *)stream->place.memory + stream->at, count);
    else if ((stream->code = read_file(stream, bytes, count)))
        return stream->code;
    XXH3_64bits_update(stream->hash, bytes, count);
    stream->at += count;
    return PARITY_OK;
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
        part = MIN(count - done, WRITE_BUFFER_BYTES - stream->buffered);
        memcpy(stream->buffer + stream->buffered, (const char *)bytes + done, part);
        stream->buffered += part;
        if (stream->buffered == WRITE_BUFFER_BYTES)
            state_stream_flush(stream);
    }
    stream->at += count;
}
