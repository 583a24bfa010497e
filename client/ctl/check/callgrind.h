/* Counting a shell command's instructions with valgrind's callgrind. */
#ifndef PARITY_CHECK_CALLGRIND_H
#define PARITY_CHECK_CALLGRIND_H

#include <jansson.h>
#include <stdbool.h>

#include "base/error.h"
#include "client/ctl/launch/arena.h"

/* Each is a NULL-terminated list of patterns with * and ?, and takes in everything when it is empty. */
struct callgrind_scope {
    char **functions; /* count only while inside one of these */
    char **objects;   /* count only code from these programs and libraries */
};

/* One counted run of a command. Its processes leave their profiles in a folder. */
struct callgrind {
    const struct callgrind_scope *scope;
    const char *folder;
    char **launcher; /* the words to put before "/bin/sh -c SCRIPT" */
    char *variable;  /* NAME=VALUE, for their environment */
    int script;
};

struct instruction_count {
    uint64_t total;
    bool forks_or_execs; /* in a way that the first release miscounted */
    json_t *functions;   /* the caller's object, which gets each function's own count */
};

/* After success, callgrind_finish must follow, once the command has ended. */
int callgrind_init(struct callgrind *callgrind, const struct callgrind_scope *scope, const char *folder,
                   struct arena *arena, struct error *err);
void callgrind_finish(struct callgrind *callgrind);

/* The total of the profiles, the shell's own aside. A pattern that matched nothing is an error, or a renamed
 * function would leave a gate that counts nothing. */
int callgrind_count(const struct callgrind *callgrind, struct arena *arena, struct instruction_count *count,
                    struct error *err);

#endif
