/* A reply that reads pixels, and so holds up its jobs' pushes while it is taken. Snapshots are taken one at a
 * time with a rest after each while pushes arrive, and are sent after the jobs are released, so no number of
 * browsers, however slow, takes more than a small share of ingest.
 *
 * The reply is a line of JSON, padded with spaces to a multiple of four bytes, then float32 values. */
#ifndef PARITY_DAEMON_HTTP_SNAPSHOT_H
#define PARITY_DAEMON_HTTP_SNAPSHOT_H

#include "daemon/http/arguments.h"
#include "stats/query.h"

struct snapshot_size {
    size_t floats, workspace_bytes;
};

struct snapshot_type {
    int (*read_arguments)(const struct exchange *exchange, struct arguments *arguments, struct error *err);
    struct snapshot_size (*measure)(const struct arguments *arguments, const parity_status *test);
    /* On a worker. Fills the floats, and sets *head to the JSON. */
    int (*take)(const struct task *task, const struct arguments *arguments, float *floats, void *workspace,
                json_t **head, struct error *err);
};

/* Of the question's test and any ref. */
enum MHD_Result snapshot_start(const struct exchange *exchange, const struct snapshot_type *type);
struct query snapshot_query(const struct task *task, const struct arguments *arguments, void *workspace);
/* When its connection has been resumed. */
enum MHD_Result snapshot_reply(const struct exchange *exchange);
void snapshot_destroy(struct snapshot *snapshot);

/* Starts the next if its time has come. Returns the seconds until it is worth calling again. */
double snapshots_advance(struct http *http);
/* Resumes the connections that still wait, as libmicrohttpd demands before it stops. */
void snapshots_abandon(struct http *http);

#endif
