/* A result's table, which gives the wire and parityctl's JSON the same keys. */
#ifndef PARITY_PROTO_RESULT_H
#define PARITY_PROTO_RESULT_H

#include "proto/codec.h"

extern const char *const verdict_names[NAMES_MAX];

struct record result_record(const parity_result *result);

#endif
