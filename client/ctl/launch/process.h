/* A user's command, in a process group of its own, so that all it starts can be stopped with it. */
#ifndef PARITY_LAUNCH_PROCESS_H
#define PARITY_LAUNCH_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/stated_limits.h"

#define POLL_MILLISECONDS 50

struct spawning {
    int output, errors; /* the descriptors for its stdout and stderr */
    bool detached;      /* with no input, and out of Ctrl-C's reach */
};

/* argv[0] is looked up in PATH. Returns 0 or an errno. */
int spawn_program(pid_t *child, char *const *argv, char *const *environment, struct spawning how);

struct process {
    pid_t group; /* its first process's id; 0 before start and after stop */
    int pipe;    /* from its stdout and stderr; -1 once they are closed */
    bool ended;  /* by itself */
    int exit_status, signal;
    size_t length;
    char output[LIMIT_COMMAND_OUTPUT + 1]; /* the end of what it has printed */
};

/* Detached. After success, process_stop must follow. */
int process_start(struct process *process, char *const *argv, char *const *environment, struct error *err);
/* Collects output for up to that long, and returns process->ended. */
bool process_poll(struct process *process, int milliseconds);
/* Ends whatever is left of the group: SIGTERM, then SIGKILL. Does nothing the second time. */
void process_stop(struct process *process);

#endif
