#ifndef PARITY_TESTS_FUZZ_H
#define PARITY_TESTS_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, no build turns it off. */
#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (printf("%s:%d: not %s\n", __FILE__, __LINE__, #condition), fflush(stdout), abort()))

#endif
