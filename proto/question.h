/* A question, as it travels. */
#ifndef PARITY_PROTO_QUESTION_H
#define PARITY_PROTO_QUESTION_H

#include "proto/codec.h"

struct wire_question {
    char ref[PARITY_NAME_MAX + 1]; /* empty for a furnace */
    char test[PARITY_NAME_MAX + 1];
    parity_question options; /* its pointers do not travel */
};

extern const char *const method_names[NAMES_MAX];
extern const struct field question_fields[];

#endif
