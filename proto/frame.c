#include "proto/frame.h"

#include <stdlib.h>

#include "base/util.h"

#define FIRST_MAP_BYTES ((size_t)1024) /* enough for a plain push with its question */

size_t frame_reader_space(struct frame_reader *reader, void **into)
{
    size_t prefix_bytes = sizeof reader->prefix;
    if (reader->received < prefix_bytes) {
        *into = (char *)&reader->prefix + reader->received;
        return prefix_bytes - reader->received;
    }
    *into = reader->map + (reader->received - prefix_bytes);
    return prefix_bytes + reader->prefix.map_bytes - reader->received;
}

static int grow_map(struct frame_reader *reader, struct error *err)
{
    size_t needed = reader->prefix.map_bytes, limit = MAX(reader->limit, reader->capacity);
    if (needed > limit)
        return error_set(err, PARITY_ELIMIT, "a message's map has %zu bytes, and the limit is %zu", needed,
                         limit);
    size_t capacity = MIN(2 * needed + FIRST_MAP_BYTES, limit);
    char *map = realloc(reader->map, capacity);
    if (!map)
        return error_no_memory(err);
    reader->map = map;
    reader->capacity = capacity;
    return PARITY_OK;
}

int frame_reader_advance(struct frame_reader *reader, size_t count, struct error *err)
{
    const struct frame_prefix *prefix = &reader->prefix;
    reader->received += count;
    if (reader->received >= sizeof prefix->magic &&
        memcmp(prefix->magic, FRAME_MAGIC, sizeof prefix->magic) != 0)
        return error_set(err, PARITY_EPROTOCOL,
                         "not parity's protocol: a message starts with \"" FRAME_MAGIC "\"");
    if (reader->received >= sizeof *prefix && (prefix->map_bytes > reader->capacity || !reader->map))
        return grow_map(reader, err);
    return PARITY_OK;
}

int frame_reader_parse(struct frame_reader *reader, struct object_pool *pool, msgpack_object *map,
                       struct error *err)
{
    reader->received = 0;
    return unpack_map(reader->map, reader->prefix.map_bytes, pool, map, err);
}
