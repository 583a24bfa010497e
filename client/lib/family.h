/* What forked children have pushed, in memory that they share with the process that made their client. A
 * worker is often gone before a flush or a crash, so that process flushes their jobs and hears of their
 * losses. */
#ifndef PARITY_LIB_FAMILY_H
#define PARITY_LIB_FAMILY_H

#include <stdatomic.h>

#include "base/names.h"

/* One child's pushes to one job. */
struct child_record {
    char job[PARITY_NAME_MAX + 1], source[RANDOM_NAME_BYTES];
    _Atomic uint64_t pushes, samples;
    _Atomic uint64_t revision;  /* 0 until the rest is filled in */
    uint64_t flushing, flushed; /* revisions; the parent's alone */
};

struct family;

/* NULL if out of memory, which the rest accept. */
struct family *family_create(void);
void family_destroy(struct family *family);

/* For a child. NULL with an error. */
struct child_record *family_join(struct family *family, const char *job, const char *source,
                                 struct error *err);
void child_record_set(struct child_record *record, uint64_t pushes, uint64_t samples);

/* For the parent: the next record with pushes that no flush has covered. `after` is NULL to start with. */
struct child_record *family_next_unflushed(struct family *family, struct child_record *after);
/* Around a flush of the job, or a drop: the second covers what the children had pushed by the first. */
void family_begin_flush(struct family *family, const char *job);
void family_end_flush(struct family *family, const char *job);

#endif
