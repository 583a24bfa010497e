/* The state directory: one JOB.parity for each job. Valid job names cannot lead out of it. */
#ifndef PARITY_DAEMON_STATE_DIRECTORY_H
#define PARITY_DAEMON_STATE_DIRECTORY_H

#include <limits.h>

#include "daemon/server.h"

#define STATE_LOCK_FILE ".lock" /* never removed: two daemons could then each lock a file of that name */

/* Creates and locks it. */
int state_directory_open(struct server *server, struct error *err);
void state_directory_close(struct server *server);

struct stored_job {
    parity_status status; /* with its name */
    uint64_t identity;
    size_t bytes; /* that it would take in memory */
};
typedef int (*stored_job_callback)(struct server *server, const struct stored_job *stored, struct error *err);
/* Verifies and reports the stored jobs, leaving them on disk. */
int state_directory_scan(struct server *server, stored_job_callback found, struct error *err);

/* Any thread may call these. A damaged file is renamed, never deleted, and its job is marked set_aside. */
void state_directory_path(const struct server *server, const char *job, char path[PATH_MAX]);
int state_directory_load(const struct server *server, struct job *job, struct error *err);
int state_directory_find_source(const struct server *server, struct job *job, const char *name,
                                struct source *source, struct error *err);
int state_directory_remove(const struct server *server, const char *job, struct error *err);

#endif
