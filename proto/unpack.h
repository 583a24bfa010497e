/* Reads msgpack into msgpack-c's objects. Its own reader is the only part of it that is not in its headers,
 * so without that nothing links to it, and a renderer is free to have any version. */
#ifndef PARITY_PROTO_UNPACK_H
#define PARITY_PROTO_UNPACK_H

#include <msgpack.h>

#include "base/error.h"

/* Starts zeroed. It is reused from one message to the next, and grows only for a larger one. */
struct object_pool {
    msgpack_object *objects;
    size_t capacity;
};

/* The bytes must be exactly one map. *map lasts until they change, or the pool is used again. */
int unpack_map(const char *bytes, size_t size, struct object_pool *pool, msgpack_object *map,
               struct error *err);
void object_pool_finish(struct object_pool *pool);

#endif
