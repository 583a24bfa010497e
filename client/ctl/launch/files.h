/* What launching commands, and keeping their work, asks of the file system. */
#ifndef PARITY_LAUNCH_FILES_H
#define PARITY_LAUNCH_FILES_H

#include <jansson.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/error.h"
#include "client/ctl/launch/arena.h"

/* The absolute path, with links and dots resolved as far as it exists. NULL for NULL. */
const char *canonical_path(const char *path, struct arena *arena);
/* True only if nothing is there. A file that cannot be reached is not missing, and must not be skipped. */
bool is_missing(const char *path);
/* When it was last written, in seconds since 1970; 0 if it is not there. */
double changed_at(const char *path);
/* The file that a command's first word stands for; that word itself if the PATH has none. */
const char *find_program(const char *name, struct arena *arena);

/* $TMPDIR, else /tmp. */
const char *temporary_folder(void);
int make_parent_folders(const char *path, struct error *err);
/* Makes those too. For a file that is to be written after hours of work. */
int check_writable(const char *path, struct error *err);
/* A new folder, PARENT/NAME-XXXXXX. parent need not exist. */
int make_work_folder(const char *parent, const char *name, struct arena *arena, const char **folder,
                     struct error *err);
/* Atomically, into folders that need not exist yet. */
int copy_file(const char *from, const char *to, struct error *err);
/* Atomically. Sorted, an entry a line, so that a change reads well in a diff. */
int write_json_file(const char *path, const json_t *record, struct error *err);
/* Follows no link. What cannot be removed stays. */
void remove_tree(const char *folder);

/* The picture, or the folder's pictures, at a path before a command runs. */
struct snapshot {
    struct stat *files;
    size_t count;
};

struct snapshot snapshot_of(char *const *paths, size_t count, struct arena *arena);
struct snapshot snapshot_take(const char *path, struct arena *arena);
/* Whether the file is one of those, and has not been written since. */
bool is_stale(const struct snapshot *before, const char *path);

#endif
