/* Shorthand for writing the codec's tables. */
#ifndef PARITY_PROTO_FIELDS_H
#define PARITY_PROTO_FIELDS_H

#include "base/util.h"
#include "proto/codec.h"

/* Each table defines STRUCT as the struct that it describes. */
#define MEMBER(member) (((STRUCT *)0)->member)
#define ONE(key_, type_, member)                                                                             \
    .key = (key_), .type = (type_), .offset = offsetof(STRUCT, member), .size = sizeof MEMBER(member)
#define ARRAY(key_, type_, member)                                                                           \
    .key = (key_), .type = (type_), .offset = offsetof(STRUCT, member), .size = sizeof MEMBER(member)[0],    \
    .capacity = COUNT_OF(MEMBER(member))
#define FIXED(key_, member) ARRAY(key_, FIELD_REAL, member), .shape = SHAPE_FIXED
#define COUNTED_BY(member) .shape = SHAPE_COUNTED, .count_offset = offsetof(STRUCT, member)
#define LIST(key_, type_, member, count, most)                                                               \
    .key = (key_), .type = (type_), .offset = offsetof(STRUCT, member),                                      \
    .size = sizeof(__typeof__(*MEMBER(member))), .capacity = (most), .shape = SHAPE_LIST,                    \
    .count_offset = offsetof(STRUCT, count)
#define PRESENT_IF(member) .shape = SHAPE_OPTIONAL, .count_offset = offsetof(STRUCT, member)
/* A map made of further members of the same struct. */
#define GROUP(key_, fields_) .key = (key_), .type = FIELD_MAP, .fields = (fields_)

#endif
