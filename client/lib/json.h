/* JSON text, without the library that the programs use for it. */
#ifndef PARITY_LIB_JSON_H
#define PARITY_LIB_JSON_H

#include "proto/codec.h"

/* The caller frees *json. */
int record_to_json(struct record record, char **json, struct error *err);

#endif
