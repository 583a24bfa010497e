#ifndef PARITY_BASE_UTIL_H
#define PARITY_BASE_UTIL_H

#include <stddef.h>
#include <string.h>
#include <sys/param.h> /* MIN, MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

static inline size_t divide_up(size_t count, size_t unit)
{
    return (count + unit - 1) / unit;
}

/* Always terminates, and truncates what does not fit. */
static inline void copy_text(char *into, size_t capacity, const char *text)
{
    size_t length = strnlen(text, capacity - 1);
    memcpy(into, text, length);
    into[length] = '\0';
}

#endif
