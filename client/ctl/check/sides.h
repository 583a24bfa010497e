/* The two sides of a statistical case: a job on the private daemon, and the command that feeds it. */
#ifndef PARITY_CHECK_SIDES_H
#define PARITY_CHECK_SIDES_H

#include "client/ctl/check/case_run.h"
#include "client/ctl/push_files.h"

struct side {
    struct case_run *run;
    parity_client *client;
    const char *job;
    struct launch *launch; /* NULL if no command feeds it */
    uint64_t batches;      /* streamed so far */
};

/* role is "reference" or "test". */
struct side side_create(struct case_run *run, parity_client *client, const char *role);
/* Starts a command that streams to the job, or writes batches into the folder. */
bool side_start(struct side *side, const char *key, const char *line, const char *folder, uint32_t seed);
bool side_is_running(const struct side *side);
/* Waits a moment. Finishes the command once it has ended, or has streamed max_batches (0: no limit). */
bool side_poll(struct side *side, uint64_t max_batches);
/* Stops the command if it is still running. */
bool side_finish(struct side *side);
/* Once it has finished: pushes its folder, unless it streamed. */
bool side_collect(struct side *side, const struct file_settings *files);

#endif
