/* What every public call needs: somewhere to put its error, and structs of the caller's own release. */
#ifndef PARITY_LIB_BOUNDARY_H
#define PARITY_LIB_BOUNDARY_H

#include "base/error.h"
#include "parity.h"

/* The calling thread's error, which every public call fills. */
struct error *thread_error(void);

/* Leaves a message for parity_take_warning. */
void thread_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Copies a struct that starts with its size, between a caller's release and ours. */
int sized_read(void *ours, size_t our_size, const void *theirs, size_t least, struct error *err);
void sized_write(void *theirs, const void *ours, size_t our_size);
int sized_check(const void *theirs, size_t least, struct error *err);
#define SIZE_THROUGH(type, member) (offsetof(type, member) + sizeof((type *)0)->member)

#endif
