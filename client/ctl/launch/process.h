/* A user's command, under a keeper, so that all it starts can be stopped with it. */
#ifndef PARITY_LAUNCH_PROCESS_H
#define PARITY_LAUNCH_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/stated_limits.h"
#include "client/ctl/launch/keeper.h"
#include "client/ctl/launch/words.h"

#define POLL_MILLISECONDS 50

struct spawning {
    int output, errors; /* the descriptors for its stdout and stderr */
    bool detached;      /* out of Ctrl-C's reach, and with no input unless one is given */
    int input;
    const char *program; /* NULL: argv[0], looked up in PATH */
};

/* Returns 0 or an errno. */
int spawn_program(pid_t *child, char *const *argv, char *const *environment, struct spawning how);

struct process {
    pid_t keeper; /* 0 before start and after stop */
    int control;  /* the keeper's socket */
    int pipe;     /* from its stdout and stderr; -1 once they are closed */
    bool ended;   /* by itself, and then it has a report */
    struct keeper_report report;
    size_t length;
    char output[LIMIT_COMMAND_OUTPUT + 1]; /* the end of what it has printed */
};

/* Detached. After success, process_stop must follow. */
int process_start(struct process *process, const struct words *command, char *const *environment,
                  struct arena *arena, struct error *err);
/* Waits for up to that long, until one of at most LIMIT_RUN_JOBS running processes needs to be polled. */
void processes_await(struct process *const *processes, size_t count, int milliseconds);
/* Collects output for up to that long, and returns process->ended. */
bool process_poll(struct process *process, int milliseconds);
/* Begins to stop it, so that several can take their time at once. */
void process_hang_up(struct process *process);
/* Ends whatever is left of it: SIGTERM, then SIGKILL. Does nothing the second time. */
void process_stop(struct process *process);

#endif
