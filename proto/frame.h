/* A message is a 16-byte prefix, a msgpack map, then a payload of raw bytes (see PROTOCOL.md). */
#ifndef PARITY_PROTO_FRAME_H
#define PARITY_PROTO_FRAME_H

#include <stdbool.h>

#include "proto/unpack.h"

#define PROTOCOL_VERSION 2
#define LAYERS_VERSION 2 /* the first with layers */
#define FRAME_MAGIC "PRTY"

struct frame_prefix {
    char magic[4];
    uint32_t map_bytes;
    uint64_t payload_bytes;
};

/* Gathers a prefix and its map from reads of any size. It never asks for a byte beyond the map, so the
 * payload can be read straight to where it belongs. */
struct frame_reader {
    struct frame_prefix prefix;
    char *map;
    size_t capacity; /* of map */
    size_t limit;    /* 0: the capacity. Otherwise map is from malloc, or NULL, and grows up to this */
    size_t received;
};

/* Where the next bytes go, and how many are wanted: 0 once the map is complete. */
size_t frame_reader_space(struct frame_reader *reader, void **into);
/* An error means that the stream cannot be followed any further. */
int frame_reader_advance(struct frame_reader *reader, size_t count, struct error *err);
/* Parses the complete map and readies the reader for the next. *map lasts until either is used again. */
int frame_reader_parse(struct frame_reader *reader, struct object_pool *pool, msgpack_object *map,
                       struct error *err);

#endif
