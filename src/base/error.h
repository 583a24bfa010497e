/* A function that can fail returns PARITY_OK (0) or a parity_error, and fills a struct error. */
#ifndef PARITY_BASE_ERROR_H
#define PARITY_BASE_ERROR_H

#include "base/parity_types.h"

struct error {
    int code;
    char message[1024]; /* what was wrong, with which file or job, and what to do */
};

void error_format(struct error *err, int code, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Puts "<formatted>: " before the message. */
void error_format_prefix(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline int error_returned(int code)
{
    return code;
}

/* Fills err and yields code. A macro, so that static analysis sees which value comes back. */
#define error_set(err, code, ...) (error_format(err, code, __VA_ARGS__), error_returned(code))
#define error_prefix(err, ...) (error_format_prefix(err, __VA_ARGS__), error_returned((err)->code))
#define error_no_memory(err) error_set(err, PARITY_ENOMEM, "out of memory")

/* The stable names that the wire and JSON use. An unknown name is PARITY_EPROTOCOL. */
const char *error_name(int code);
int error_from_name(const char *name);

#endif
