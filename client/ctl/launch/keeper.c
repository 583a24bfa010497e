#include "client/ctl/launch/keeper.h"

#include <dirent.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "client/ctl/launch/process.h"

#define SECONDS_TO_OBEY_SIGTERM 2.0
#define GLANCE_MILLISECONDS 20

struct keeper {
    pid_t first; /* the command's own process, which leads its group */
    bool first_is_reaped;
    int endings; /* a signalfd for SIGCHLD */
};

/* Returns whether parityctl has hung up. */
static bool await_ending(const struct keeper *keeper, int input, int milliseconds)
{
    struct pollfd watched[] = {{keeper->endings, POLLIN}, {input, POLLIN}};
    struct signalfd_siginfo unused;
    poll(watched, 2, milliseconds);
    return (watched[0].revents && read(keeper->endings, &unused, sizeof unused) < 0) || watched[1].revents;
}

/* Leaves the first process unreaped, so that its group's id cannot pass to a stranger. */
static bool first_has_ended(const struct keeper *keeper, siginfo_t *info)
{
    for (;;) {
        *info = (siginfo_t){0};
        if (waitid(P_ALL, 0, info, WEXITED | WNOHANG | WNOWAIT) != 0 || !info->si_pid)
            return false;
        if (info->si_pid == keeper->first)
            return true;
        waitpid(info->si_pid, NULL, 0);
    }
}

/* Returns whether any children are left. */
static bool reap(struct keeper *keeper)
{
    pid_t ended;
    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        keeper->first_is_reaped |= ended == keeper->first;
    return ended == 0;
}

static double seconds_in(struct timeval time)
{
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

static void report(const siginfo_t *info)
{
    struct rusage usage;
    struct keeper_report report = {0};
    getrusage(RUSAGE_CHILDREN, &usage);
    *(info->si_code == CLD_EXITED ? &report.exit_status : &report.signal) = info->si_status;
    report.cpu_seconds = seconds_in(usage.ru_utime) + seconds_in(usage.ru_stime);
    send(STDIN_FILENO, &report, sizeof report, MSG_NOSIGNAL);
}

/* /proc has everyone's id, and waitid knows which of them are this process's children. */
static void signal_children(int number, pid_t spared_group)
{
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0 &&
            getpgid(pid) != spared_group)
            kill(pid, number);
    }
    if (all)
        closedir(all);
}

/* The group has had its SIGTERM. Those outside it come to this process once the shell has gone. */
static void see_all_out(struct keeper *keeper)
{
    double patience = clock_monotonic() + SECONDS_TO_OBEY_SIGTERM;
    for (bool strays_were_asked = false; reap(keeper); await_ending(keeper, -1, GLANCE_MILLISECONDS)) {
        if (clock_monotonic() > patience + SECONDS_TO_OBEY_SIGTERM)
            return; /* what is left is another user's, or stuck in the kernel */
        if (clock_monotonic() > patience)
            signal_children(SIGKILL, 0);
        else if (keeper->first_is_reaped && !strays_were_asked)
            signal_children(SIGTERM, keeper->first);
        strays_were_asked = keeper->first_is_reaped;
    }
}

void keeper_main(char *const *command)
{
    struct keeper keeper = {0};
    prctl(PR_SET_NAME, KEEPER_NAME);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int failure = spawn_program(&keeper.first, command, environ,
                                (struct spawning){STDOUT_FILENO, STDERR_FILENO, .detached = true});
    send(STDIN_FILENO, &failure, sizeof failure, MSG_NOSIGNAL);
    if (failure)
        _exit(EXIT_FAILURE);

    sigset_t endings;
    sigemptyset(&endings);
    sigaddset(&endings, SIGCHLD);
    sigprocmask(SIG_BLOCK, &endings, NULL);
    keeper.endings = signalfd(-1, &endings, 0);

    siginfo_t info;
    bool ended;
    while (!(ended = first_has_ended(&keeper, &info)) && !await_ending(&keeper, STDIN_FILENO, -1))
        continue;
    kill(-keeper.first, SIGTERM);
    if (ended) {
        reap(&keeper);
        report(&info);
    }
    see_all_out(&keeper);
    _exit(EXIT_SUCCESS);
}
