/* Accumulators as .parity files. A file that is damaged gives PARITY_EFORMAT and nothing else; one from a
 * newer release gives PARITY_EVERSION. Only the functions that take a path name the file in their errors. */
#ifndef PARITY_STORE_STATE_H
#define PARITY_STORE_STATE_H

#include "base/atomic_file.h"
#include "stats/accumulator.h"

#define STATE_SUFFIX ".parity"
#define STATE_FORMAT 2

/* Memory if that is not NULL, else a file: read from its start, written at its offset. */
struct state_place {
    void *memory;
    int fd;
    uint64_t bytes; /* when reading */
    bool archive;   /* when writing: add the ledger's archive, which only a state directory keeps */
    bool format_1;  /* when writing: for release 0.1.0. A job that it cannot hold gives PARITY_EVERSION */
    bool compact;   /* when writing: in the form of compact.h */
};

/* The caller closes place->fd. */
int state_open(const char *path, struct state_place *place, struct error *err);

/* What the first bytes say. They are consistent with the size, but not yet checked against the checksum. */
struct state_outline {
    size_t memory; /* that reading it takes */
    char first_source[LIMIT_SOURCE_NAME + 1];
};

int state_peek(struct state_place place, struct state_outline *outline, struct error *err);
/* Verifies the checksum in constant memory. */
int state_scan(struct state_place place, parity_status *status, uint64_t *identity, struct error *err);
/* The same, for what the job has from one source: all zero if nothing. */
int state_find_source(struct state_place place, const char *name, struct source *source, struct error *err);
int state_read(struct state_place place, struct accumulator **accumulator, struct error *err);
int state_read_path(const char *path, struct accumulator **accumulator, struct error *err);

/* What state_write would write. */
uint64_t state_bytes(const struct accumulator *accumulator, struct state_place place);
int state_write(const struct accumulator *accumulator, struct state_place place, struct error *err);
/* Atomic and durable. */
int state_write_path(const struct accumulator *accumulator, const char *path, struct error *err);
/* The same, but for the last step: after success the caller commits or abandons the file. */
int state_write_draft(const struct accumulator *accumulator, const char *path, bool archive,
                      struct atomic_file *file, struct error *err);

/* Atomic, and in the compact form. A single plane then takes no more than in format 1. To that end the job
 * loses its rate, and a tiny one some of its history. */
int state_write_compact(struct accumulator *accumulator, const char *path, struct error *err);

/* Merges in the order of the files' first sources, so the order of paths changes no bit. It holds two
 * accumulators at a time, however many files there are. */
int state_merge_paths(const char *const *paths, size_t count, struct accumulator **merged, struct error *err);

#endif
