/* A job, and the command that feeds it: by streaming to it, or by writing batches into its output folder. */
#ifndef PARITY_LAUNCH_FEED_H
#define PARITY_LAUNCH_FEED_H

#include "client/ctl/launch/launch.h"
#include "client/ctl/push_files.h"

struct feed {
    parity_client *client;
    const char *socket, *job;
    struct launch *launch; /* NULL if no command feeds it */
    uint64_t batches;      /* when they were last counted */
};

/* Tells the command where to stream and its seed, and makes its folder. */
int feed_attach(struct feed *feed, struct launch *launch, uint32_t seed, struct arena *arena,
                struct error *err);
/* PARITY_ENOJOB if nothing has been pushed. */
int feed_count(struct feed *feed, struct error *err);
/* Once the command has ended: pushes its folder, unless it streamed. That may hold one finished picture, if
 * the settings say so. If it was cut short, a damaged last file is left out. It is the command's fault if the
 * error is PARITY_ENOJOB (no batches), _EFORMAT or _EMISMATCH.
 */
int feed_collect(struct feed *feed, const struct file_settings *files, bool cut_short, struct error *err);

#endif
