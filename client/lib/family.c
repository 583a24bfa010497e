#include "client/lib/family.h"

#include <sys/mman.h>

#include "base/stated_limits.h"
#include "base/util.h"

struct family {
    _Atomic uint64_t joined;
    struct child_record records[LIMIT_CHILD_RECORDS]; /* only those in use take memory */
};

struct family *family_create(void)
{
    void *memory = mmap(NULL, sizeof(struct family), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void family_destroy(struct family *family)
{
    if (family)
        munmap(family, sizeof *family);
}

struct child_record *family_join(struct family *family, const char *job, const char *source,
                                 struct error *err)
{
    if (!family) {
        error_no_memory(err);
        return NULL;
    }
    uint64_t place = family->joined++;
    if (place >= LIMIT_CHILD_RECORDS) {
        error_format(err, PARITY_ELIMIT,
                     "one client serves %u forked children, counting each once for each job; connect in each "
                     "process",
                     LIMIT_CHILD_RECORDS);
        return NULL;
    }
    struct child_record *record = &family->records[place];
    copy_text(record->job, sizeof record->job, job);
    copy_text(record->source, sizeof record->source, source);
    return record;
}

void child_record_set(struct child_record *record, uint64_t pushes, uint64_t samples)
{
    record->pushes = pushes;
    record->samples = samples;
    record->revision++;
}

struct child_record *family_next_unflushed(struct family *family, struct child_record *after)
{
    if (!family)
        return NULL;
    uint64_t joined = family->joined;
    struct child_record *end = family->records + MIN(joined, LIMIT_CHILD_RECORDS);
    for (struct child_record *record = after ? after + 1 : family->records; record < end; record++)
        if (record->revision != record->flushed && record->pushes > 0)
            return record;
    return NULL;
}

void family_begin_flush(struct family *family, const char *job)
{
    for (struct child_record *record = NULL; (record = family_next_unflushed(family, record));)
        if (strcmp(record->job, job) == 0)
            record->flushing = record->revision;
}

void family_end_flush(struct family *family, const char *job)
{
    for (struct child_record *record = NULL; (record = family_next_unflushed(family, record));)
        if (strcmp(record->job, job) == 0)
            record->flushed = record->flushing;
}
