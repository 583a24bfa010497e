#include "proto/unpack.h"

#include <stdlib.h>

#include "base/util.h"

#define DEEPEST 32
#define SPARE_OBJECTS 128

/* A type byte, and the big-endian number that follows it or is part of it. The number is a scalar's bits, or
 * counts the bytes or the items that come next. */
struct token {
    uint8_t type, number_bytes;
    uint8_t fixed_bytes; /* that come next whatever the number is */
    uint64_t number;
};

#define UNUSED_TYPE_BYTE 0xc1
#define TYPE(name) MSGPACK_OBJECT_##name

/* clang-format off */
static const struct token from_0xc0[0x20] = {
    {TYPE(NIL)}, {0}, {TYPE(BOOLEAN)}, {TYPE(BOOLEAN), .number = 1},
    {TYPE(BIN), 1}, {TYPE(BIN), 2}, {TYPE(BIN), 4},
    {TYPE(EXT), 1, 1}, {TYPE(EXT), 2, 1}, {TYPE(EXT), 4, 1},
    {TYPE(FLOAT32), 4}, {TYPE(FLOAT64), 8},
    {TYPE(POSITIVE_INTEGER), 1}, {TYPE(POSITIVE_INTEGER), 2}, {TYPE(POSITIVE_INTEGER), 4}, {TYPE(POSITIVE_INTEGER), 8},
    {TYPE(NEGATIVE_INTEGER), 1}, {TYPE(NEGATIVE_INTEGER), 2}, {TYPE(NEGATIVE_INTEGER), 4}, {TYPE(NEGATIVE_INTEGER), 8},
    {TYPE(EXT), 0, 1, 1}, {TYPE(EXT), 0, 1, 2}, {TYPE(EXT), 0, 1, 4}, {TYPE(EXT), 0, 1, 8}, {TYPE(EXT), 0, 1, 16},
    {TYPE(STR), 1}, {TYPE(STR), 2}, {TYPE(STR), 4},
    {TYPE(ARRAY), 2}, {TYPE(ARRAY), 4}, {TYPE(MAP), 2}, {TYPE(MAP), 4},
};
/* clang-format on */

static inline struct token token_of(uint8_t byte)
{
    if (byte < 0x80)
        return (struct token){TYPE(POSITIVE_INTEGER), .number = byte};
    if (byte < 0xa0)
        return (struct token){byte < 0x90 ? TYPE(MAP) : TYPE(ARRAY), .number = byte & 0x0f};
    if (byte < 0xc0)
        return (struct token){TYPE(STR), .number = byte & 0x1f};
    return byte < 0xe0 ? from_0xc0[byte - 0xc0] : (struct token){TYPE(NEGATIVE_INTEGER), .number = byte};
}

static inline void read_number(struct token *token, const uint8_t *bytes)
{
    for (uint8_t i = 0; i < token->number_bytes; i++)
        token->number = token->number << 8 | bytes[i];
}

static inline uint64_t objects_within(struct token token)
{
    return token.type == TYPE(MAP) ? 2 * token.number : token.type == TYPE(ARRAY) ? token.number : 0;
}

static inline uint64_t bytes_within(struct token token)
{
    bool counts_bytes = token.type == TYPE(STR) || token.type == TYPE(BIN) || token.type == TYPE(EXT);
    return counts_bytes ? token.fixed_bytes + token.number : 0;
}

/* 0 unless the bytes are exactly one object. So no count is believed before its items have been seen. */
static size_t count_objects(const uint8_t *bytes, size_t size)
{
    uint64_t at = 0;
    size_t count = 0;
    for (uint64_t pending = 1; pending > 0; pending--, count++) {
        if (at + pending > size || bytes[at] == UNUSED_TYPE_BYTE)
            return 0;
        struct token token = token_of(bytes[at++]);
        if (at + token.number_bytes > size)
            return 0;
        read_number(&token, bytes + at);
        at += token.number_bytes + bytes_within(token);
        pending += objects_within(token);
    }
    return at == size ? count : 0;
}

static int64_t signed_number(struct token token)
{
    uint64_t sign = UINT64_C(1) << (8 * MAX(token.number_bytes, 1) - 1);
    return (int64_t)((token.number ^ sign) - sign);
}

static double float32_number(struct token token)
{
    float value;
    memcpy(&value, &(uint32_t){(uint32_t)token.number}, sizeof value);
    return value;
}

struct cursor {
    const uint8_t *at;
    msgpack_object *unused;
};

/* Of bytes that count_objects has accepted. False if they nest too deep. */
static bool read_objects(struct cursor *cursor, msgpack_object *objects, size_t count, int depth)
{
    _Static_assert(sizeof(msgpack_object_kv) == 2 * sizeof(msgpack_object), "a map's entry is two objects");
    for (msgpack_object *object = objects; object < objects + count; object++) {
        struct token token = token_of(*cursor->at++);
        read_number(&token, cursor->at);
        const char *body = (const char *)cursor->at + token.number_bytes;
        uint32_t size = (uint32_t)token.number;
        cursor->at += token.number_bytes + bytes_within(token);
        object->type = token.type;
        switch (object->type) {
        case TYPE(BOOLEAN):
            object->via.boolean = token.number;
            break;
        case TYPE(NEGATIVE_INTEGER):
            if ((object->via.i64 = signed_number(token)) >= 0)
                object->type = TYPE(POSITIVE_INTEGER);
            break;
        case TYPE(FLOAT32):
            object->via.f64 = float32_number(token);
            break;
        case TYPE(STR):
        case TYPE(BIN):
            object->via.str = (msgpack_object_str){size, body};
            break;
        case TYPE(EXT):
            object->via.ext = (msgpack_object_ext){(int8_t)*body, size, body + 1};
            break;
        case TYPE(ARRAY):
        case TYPE(MAP):
            object->via.array = (msgpack_object_array){size, cursor->unused};
            cursor->unused += objects_within(token);
            if (depth == DEEPEST ||
                !read_objects(cursor, object->via.array.ptr, objects_within(token), depth + 1))
                return false;
            break;
        default:
            object->via.u64 = token.number; /* also a float64's bits */
        }
    }
    return true;
}

int unpack_map(const char *bytes, size_t size, struct object_pool *pool, msgpack_object *map,
               struct error *err)
{
    size_t count = count_objects((const uint8_t *)bytes, size);
    if (count > pool->capacity) {
        object_pool_finish(pool);
        if (!(pool->objects = calloc(count + SPARE_OBJECTS, sizeof *pool->objects)))
            return error_no_memory(err);
        pool->capacity = count + SPARE_OBJECTS;
    }
    struct cursor cursor = {(const uint8_t *)bytes, pool->objects};
    if (count == 0 || !read_objects(&cursor, map, 1, 0) || map->type != TYPE(MAP))
        return error_set(err, PARITY_EPROTOCOL,
                         "a message's map must be exactly one msgpack map, at most %d deep", DEEPEST);
    return PARITY_OK;
}

void object_pool_finish(struct object_pool *pool)
{
    free(pool->objects);
    *pool = (struct object_pool){0};
}
