/* Counting a shell command's instructions with valgrind's callgrind. */
#ifndef PARITY_CHECK_CALLGRIND_H
#define PARITY_CHECK_CALLGRIND_H

#include "base/error.h"
#include "client/ctl/check/arena.h"

/* Each is a NULL-terminated list of patterns with * and ?, and takes in everything when it is empty. */
struct callgrind_scope {
    char **functions; /* count only while inside one of these */
    char **objects;   /* count only code from these programs and libraries */
};

/* The words to put before "/bin/sh -c SCRIPT". Each process then leaves a profile in folder. */
char **callgrind_launcher(const struct callgrind_scope *scope, const char *folder, struct arena *arena);

/* The total of the profiles in folder, the shell's own aside. A pattern that matched nothing is an error,
 * or a renamed function would leave a gate that counts nothing. */
int callgrind_count(const struct callgrind_scope *scope, const char *folder, struct arena *arena,
                    uint64_t *instructions, struct error *err);

#endif
