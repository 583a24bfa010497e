#include "client/ctl/launch/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

#define READS_TO_EMPTY_PIPE ((1 << 20) / (int)LIMIT_COMMAND_OUTPUT)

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
    if (how.input != STDIN_FILENO)
        posix_spawn_file_actions_adddup2(&files, how.input, STDIN_FILENO);
    else if (how.detached)
        posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* A session too: a background group that touched the terminal would be suspended. */
    posix_spawnattr_setflags(&attributes, how.detached ? POSIX_SPAWN_SETSID : 0);
    int failure =
        posix_spawnp(child, how.program ? how.program : argv[0], &files, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Returns 0 or an errno. The process owns this side's ends even after a failure. */
static int start_keeper(struct process *process, char *const *words, char *const *environment)
{
    /* Opened first, because under valgrind that path itself would run valgrind. */
    int self = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    char program[32];
    snprintf(program, sizeof program, "/proc/self/fd/%d", self);
    int output[2] = {-1, -1}, control[2] = {-1, -1};
    bool connected =
        pipe2(output, O_CLOEXEC) == 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) == 0;
    struct spawning how = {output[1], output[1], .detached = true, .input = control[1], .program = program};
    *process = (struct process){.pipe = output[0], .control = control[0]};
    int failure = connected ? spawn_program(&process->keeper, words, environment, how) : errno;
    close(self);
    close(output[1]);
    close(control[1]);
    return failure;
}

int process_start(struct process *process, const struct words *command, char *const *environment,
                  struct arena *arena, struct error *err)
{
    struct words words = {0};
    words_add(&words, arena, KEEPER_NAME);
    words_add_list(&words, arena, command->items);
    int failure = start_keeper(process, words.items, environment);
    if (!failure && read(process->control, &failure, sizeof failure) != sizeof failure)
        failure = ECHILD;
    if (!failure)
        return PARITY_OK;
    if (process->keeper)
        waitpid(process->keeper, NULL, 0);
    close(process->pipe);
    close(process->control);
    process->keeper = 0;
    return error_set(err, PARITY_EIO, "cannot run %s: %s%s", command->items[0], strerror(failure),
                     failure == ENOENT ? "; is it installed?" : "");
}

/* Returns whether there was anything to read. */
static bool collect_output(struct process *process)
{
    char bytes[LIMIT_COMMAND_OUTPUT];
    struct pollfd readable = {process->pipe, POLLIN};
    if (poll(&readable, 1, 0) <= 0)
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

/* Returns the count of bytes: 0 once the keeper has gone, and -1 if it has nothing to say. */
static ssize_t hear_keeper(const struct process *process, struct keeper_report *report)
{
    ssize_t count = recv(process->control, report, sizeof *report, MSG_DONTWAIT);
    return count < 0 && errno != EAGAIN ? 0 : count;
}

void processes_await(struct process *const *processes, size_t count, int milliseconds)
{
    struct pollfd watched[2 * LIMIT_RUN_JOBS];
    for (size_t i = 0; i < count; i++) {
        watched[2 * i] = (struct pollfd){processes[i]->pipe, POLLIN};
        watched[2 * i + 1] = (struct pollfd){processes[i]->control, POLLIN};
    }
    poll(watched, 2 * count, milliseconds);
}

bool process_poll(struct process *process, int milliseconds)
{
    if (process->ended || !process->keeper)
        return process->ended;
    /* Read on for a while, or a talkative command would wait on a full pipe for its caller's other work. */
    double until = clock_monotonic() + milliseconds / 1000.0;
    do
        processes_await(&process, 1, milliseconds);
    while (collect_output(process) && clock_monotonic() < until);
    ssize_t heard = hear_keeper(process, &process->report);
    if (heard == 0)
        process->report.signal = SIGKILL;
    return process->ended = heard >= 0;
}

void process_hang_up(struct process *process)
{
    if (process->keeper)
        shutdown(process->control, SHUT_WR);
}

void process_stop(struct process *process)
{
    if (!process->keeper)
        return;
    process_hang_up(process);
    for (struct keeper_report late; hear_keeper(process, &late) != 0; collect_output(process))
        processes_await(&process, 1, -1);
    waitpid(process->keeper, NULL, 0);
    for (int i = 0; i < READS_TO_EMPTY_PIPE && collect_output(process); i++)
        continue;
    if (process->pipe >= 0)
        close(process->pipe);
    close(process->control);
    process->keeper = 0;
}
