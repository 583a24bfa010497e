#include "client/ctl/launch/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

#define SECONDS_TO_OBEY_SIGTERM 2.0

int spawn_program(pid_t *child, char *const *argv, char *const *environment, struct spawning how)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    if (how.output != STDOUT_FILENO)
        posix_spawn_file_actions_adddup2(&files, how.output, STDOUT_FILENO);
    if (how.errors != STDERR_FILENO)
        posix_spawn_file_actions_adddup2(&files, how.errors, STDERR_FILENO);
    if (how.detached) {
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        /* A session too: a background group that touched the terminal would be suspended. */
        posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    }
    int failure = posix_spawnp(child, argv[0], &files, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

int process_start(struct process *process, char *const *argv, char *const *environment, struct error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(err, PARITY_EIO, "cannot run %s: %s", argv[0], strerror(errno));
    pid_t first;
    int failure =
        spawn_program(&first, argv, environment, (struct spawning){ends[1], ends[1], .detached = true});
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return error_set(err, PARITY_EIO, "cannot run %s: %s; is it installed?", argv[0], strerror(failure));
    }
    *process = (struct process){.group = first, .pipe = ends[0]};
    return PARITY_OK;
}

/* Returns whether there was anything to read. */
static bool collect_output(struct process *process, int milliseconds)
{
    char bytes[LIMIT_COMMAND_OUTPUT];
    struct pollfd readable = {process->pipe, POLLIN};
    /* With the pipe closed this only sleeps, and the exit is usually a moment away. */
    if (poll(&readable, 1, process->pipe < 0 ? MIN(milliseconds, 2) : milliseconds) <= 0)
        return false;
    ssize_t count = read(process->pipe, bytes, sizeof bytes);
    if (count <= 0) {
        close(process->pipe);
        process->pipe = -1;
        return false;
    }
    size_t kept = MIN(process->length, sizeof bytes - (size_t)count);
    memmove(process->output, process->output + process->length - kept, kept);
    for (ssize_t i = 0; i < count; i++)
        process->output[kept++] = bytes[i] ? bytes[i] : ' ';
    process->output[process->length = kept] = '\0';
    return true;
}

/* Leaves the first process unreaped, so that the group's id cannot pass to a stranger. */
static bool has_exited(const struct process *process, siginfo_t *info)
{
    *info = (siginfo_t){0};
    return waitid(P_PID, (id_t)process->group, info, WEXITED | WNOHANG | WNOWAIT) == 0 && info->si_pid;
}

bool process_poll(struct process *process, int milliseconds)
{
    if (process->ended || !process->group)
        return process->ended;
    /* Read on for a while, or a talkative command would wait on a full pipe for its caller's other work. */
    double until = clock_monotonic() + milliseconds / 1000.0;
    while (collect_output(process, milliseconds) && clock_monotonic() < until)
        continue;
    siginfo_t info;
    process->ended = has_exited(process, &info);
    if (process->ended)
        *(info.si_code == CLD_EXITED ? &process->exit_status : &process->signal) = info.si_status;
    return process->ended;
}

void process_stop(struct process *process)
{
    if (!process->group)
        return;
    kill(-process->group, SIGTERM);
    /* The shell dies at once. The pipe closes when the programs that it started have cleaned up too. */
    siginfo_t info;
    double until = clock_monotonic() + SECONDS_TO_OBEY_SIGTERM;
    while ((process->pipe >= 0 || !has_exited(process, &info)) && clock_monotonic() < until)
        collect_output(process, 20);
    kill(-process->group, SIGKILL);
    waitpid(process->group, NULL, 0);
    if (process->pipe >= 0)
        close(process->pipe);
    process->group = 0;
}
