/* Structs to and from msgpack maps, by tables. Unknown keys are ignored; absent ones change nothing. */
#ifndef PARITY_PROTO_CODEC_H
#define PARITY_PROTO_CODEC_H

#include "proto/frame.h"

enum field_type {
    FIELD_UNSIGNED, /* 4 or 8 bytes, like the next two */
    FIELD_SIGNED,
    FIELD_REAL,   /* NaN travels as nil */
    FIELD_FLAG,   /* a uint32_t */
    FIELD_TEXT,   /* a char array */
    FIELD_STRING, /* a const char *; unpacking allocates it */
    FIELD_NAME,   /* a uint32_t that travels as one of `names` */
    FIELD_MAP,
};

enum field_shape {
    SHAPE_SINGLE,
    SHAPE_OPTIONAL, /* present if the uint32_t at count_offset is nonzero */
    SHAPE_FIXED,    /* an array of `capacity` */
    SHAPE_COUNTED,  /* an array of up to `capacity`, counted by the uint32_t at count_offset */
    SHAPE_LIST,     /* a pointer to as many, counted likewise. Packing borrows it; unpacking allocates it */
};

#define NAMES_MAX 24

struct field {
    const char *key; /* NULL ends a table */
    enum field_type type;
    enum field_shape shape;
    size_t offset, size; /* of one element */
    unsigned variants;   /* written only for these; 0: always */
    uint32_t since;      /* the protocol version that brought it; 0: the first */
    bool if_known;       /* left out if it is NaN, or empty text */
    size_t capacity, count_offset;
    const struct field *fields; /* of a map */
    /* For an array of structs that cannot grow: one more key of each map, which is an array of reals in the
     * struct around them. It is NaN where a map lacks it. */
    const struct field *beside;
    const char *const *names;             /* NAMES_MAX of them, NULL for a gap */
    const uint32_t *names_since;          /* may be NULL: `since` for each of them */
    const struct question_option *option; /* in a question's table; see question.h */
};

/* A struct and its table. */
struct record {
    const struct field *fields;
    const void *object;
    unsigned variant;
};

/* Appends one map that holds the fields of all the records. */
int codec_pack(msgpack_sbuffer *out, const struct record *records, size_t count, struct error *err);
/* Replaces out's contents with a prefix and that map. */
int codec_pack_frame(msgpack_sbuffer *out, const struct record *records, size_t count, uint64_t payload_bytes,
                     struct error *err);
/* The object's lists must be empty. Whatever it returns, codec_release frees those that it made. */
int codec_unpack(const msgpack_object *map, const struct field *fields, void *object, struct error *err);
void codec_release(const struct field *fields, void *object);

/* Marks every figure as unknown: reals become NaN, and signed integers -1. */
void codec_blank(const struct field *fields, void *object);
/* Whether a field that is no map has another value than in `defaults`, a struct of the same type. */
bool field_differs(const struct field *field, const void *object, const void *defaults);
/* What a peer of that protocol version would ignore: the key of the first field that is newer, and differs
 * from `defaults`, or a name that is newer. NULL if there is none. */
const char *codec_newer_key(struct record record, const void *defaults, uint32_t version);

#endif
