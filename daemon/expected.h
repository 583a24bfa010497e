/* A furnace's expected picture, as the exact reference that it is judged against. */
#ifndef PARITY_DAEMON_EXPECTED_H
#define PARITY_DAEMON_EXPECTED_H

#include "stats/accumulator.h"

/* The memory that expected_create takes. */
size_t expected_bytes(const parity_question *question);
/* It has one layer, named as the test's layer that the question is about. The caller owns *expected. */
int expected_create(const parity_question *question, const struct accumulator *test,
                    struct accumulator **expected, struct error *err);

#endif
