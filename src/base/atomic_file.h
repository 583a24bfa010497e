/* Replaces a file whole or not at all: write beside it, fsync, rename, fsync the directory. Where the file
 * system allows, the new file has no name until it is whole, so a writer that is killed leaves nothing. */
#ifndef PARITY_BASE_ATOMIC_FILE_H
#define PARITY_BASE_ATOMIC_FILE_H

#include <limits.h>
#include <stdbool.h>

#include "base/error.h"

/* Unfinished files that need a name have this, then random digits. */
#define ATOMIC_FILE_PREFIX ".parity-partial-"

struct atomic_file {
    int fd; /* write here */
    bool unnamed;
    char path[PATH_MAX];
    char partial[PATH_MAX + 64];
};

/* After success, end with exactly one of commit and abandon. */
int atomic_file_open(struct atomic_file *file, const char *path, struct error *err);
int atomic_file_commit(struct atomic_file *file, struct error *err);
void atomic_file_abandon(struct atomic_file *file);

/* All three steps, for contents that are already in memory. */
int atomic_file_write(const char *path, const void *bytes, size_t count, struct error *err);

/* Writes everything, through short writes and interruptions, and raises no signal. The message names no file.
 */
int write_all(int fd, const void *bytes, size_t count, struct error *err);
/* Makes the creation, renaming or removal of path durable. */
int sync_parent_directory(const char *path, struct error *err);

#endif
