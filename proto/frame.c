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

/* What follows a msgpack type byte: a big-endian count, which stands for bytes or for further objects. */
struct token {
    uint8_t count_bytes, fixed_bytes, objects_each;
    uint64_t count;
};

static struct token token_of(uint8_t type)
{
    static const struct token wide[0x20] = {
        [0x04] = {1},       [0x05] = {2},       [0x06] = {4},                        /* bin */
        [0x07] = {1, 1},    [0x08] = {2, 1},    [0x09] = {4, 1},                     /* ext */
        [0x0a] = {0, 4},    [0x0b] = {0, 8},                                         /* float */
        [0x0c] = {0, 1},    [0x0d] = {0, 2},    [0x0e] = {0, 4},    [0x0f] = {0, 8}, /* uint */
        [0x10] = {0, 1},    [0x11] = {0, 2},    [0x12] = {0, 4},    [0x13] = {0, 8}, /* int */
        [0x14] = {0, 2},    [0x15] = {0, 3},    [0x16] = {0, 5},    [0x17] = {0, 9},
        [0x18] = {0, 17},                                                               /* fixext */
        [0x19] = {1},       [0x1a] = {2},       [0x1b] = {4},                           /* str */
        [0x1c] = {2, 0, 1}, [0x1d] = {4, 0, 1}, [0x1e] = {2, 0, 2}, [0x1f] = {4, 0, 2}, /* array, map */
    };
    if (type < 0x80 || type >= 0xe0)
        return (struct token){0};
    if (type < 0xa0)
        return (struct token){.objects_each = type < 0x90 ? 2 : 1, .count = type & 0x0f};
    return type < 0xc0 ? (struct token){.count = type & 0x1f} : wide[type - 0xc0];
}

/* msgpack-c allocates whatever a count declares: five bytes can reserve gigabytes. So first make sure that
 * the bytes are exactly one object, whose counts they can then not exceed. */
static bool is_one_object(const uint8_t *bytes, size_t size)
{
    uint64_t at = 0;
    for (uint64_t pending = 1; pending > 0; pending--) {
        if (at + pending > size)
            return false;
        struct token token = token_of(bytes[at++]);
        if (at + token.count_bytes > size)
            return false;
        for (uint8_t i = 0; i < token.count_bytes; i++)
            token.count = token.count << 8 | bytes[at++];
        pending += token.objects_each * token.count;
        at += token.fixed_bytes + (token.objects_each ? 0 : token.count);
    }
    return at == size;
}

int frame_reader_parse(struct frame_reader *reader, msgpack_zone *zone, msgpack_object *map,
                       struct error *err)
{
    size_t size = reader->prefix.map_bytes, offset = 0;
    reader->received = 0;
    msgpack_zone_clear(zone);
    if (!is_one_object((const uint8_t *)reader->map, size) ||
        msgpack_unpack(reader->map, size, &offset, zone, map) != MSGPACK_UNPACK_SUCCESS ||
        map->type != MSGPACK_OBJECT_MAP)
        return error_set(err, PARITY_EPROTOCOL,
                         "a message's map must be exactly one msgpack map, at most 32 deep");
    return PARITY_OK;
}
