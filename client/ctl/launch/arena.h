/* Small objects that are freed together. An arena belongs to one thread at a time, and starts as {0}.
 * Running out of memory for one ends the program. */
#ifndef PARITY_LAUNCH_ARENA_H
#define PARITY_LAUNCH_ARENA_H

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

struct arena {
    struct arena_block *newest;
};

void *arena_allocate(struct arena *arena, size_t bytes); /* zeroed */
void *arena_copy(struct arena *arena, const void *object, size_t bytes);
char *arena_format(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_vformat(struct arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
void arena_finish(struct arena *arena);

/* Text that is printed piece by piece. It must not move between begin and end. */
struct draft {
    FILE *out;
    char *bytes;
    size_t length;
};

FILE *draft_begin(struct draft *draft);
char *draft_end(struct draft *draft, struct arena *arena);

#endif
