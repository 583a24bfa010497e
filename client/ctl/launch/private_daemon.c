#include "client/ctl/launch/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "parity.h"

#define START_SECONDS 30
#define DIRECTORY_NAME "/parity-XXXXXX"

/* Beside parityctl when installed, in daemon/ in a build tree, else on the PATH. */
static void find_program(char path[PATH_MAX])
{
    static const char *const places[] = {"parityd", "../../daemon/parityd"};
    char self[PATH_MAX - 32] = {0};
    const char *directory = readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : NULL;
    for (size_t i = 0; directory && i < COUNT_OF(places); i++) {
        snprintf(path, PATH_MAX, "%s/%s", directory, places[i]);
        if (access(path, X_OK) == 0)
            return;
    }
    copy_text(path, PATH_MAX, "parityd");
}

static int spawn(struct private_daemon *daemon, struct error *err)
{
    char program[PATH_MAX];
    find_program(program);
    char *const words[] = {program,   "--socket", daemon->socket, "--no-state", "--exit-with-parent",
                           "--quiet", NULL};
    sigset_t none;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    int failure = posix_spawnp(&daemon->pid, program, &actions, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (failure)
        daemon->pid = 0;
    return failure ? error_set(err, PARITY_EIO, "cannot start %s: %s", program, strerror(failure))
                   : PARITY_OK;
}

static int await_listening(struct private_daemon *daemon, struct error *err)
{
    parity_options options = PARITY_OPTIONS_INIT;
    parity_client *client;
    options.socket = daemon->socket;
    for (double deadline = clock_monotonic() + START_SECONDS; clock_monotonic() < deadline; usleep(2000)) {
        if (parity_connect(&options, &client) == PARITY_OK)
            return parity_close(client);
        if (waitpid(daemon->pid, NULL, WNOHANG) != 0) {
            daemon->pid = 0;
            break;
        }
    }
    return error_set(err, PARITY_ECONNECT, "the private parityd did not start: %s", parity_last_error());
}

int private_daemon_start(struct private_daemon *daemon, struct error *err)
{
    /* A socket's path is short, and a farm's TMPDIR often is not. */
    const char *base = getenv("TMPDIR");
    if (!base || base[0] != '/' || strlen(base) + sizeof DIRECTORY_NAME > sizeof daemon->directory)
        base = "/tmp";
    *daemon = (struct private_daemon){0};
    snprintf(daemon->directory, sizeof daemon->directory, "%s" DIRECTORY_NAME, base);
    if (!mkdtemp(daemon->directory)) {
        daemon->directory[0] = '\0';
        return error_set(err, PARITY_EIO, "cannot make a directory in %s: %s", base, strerror(errno));
    }
    snprintf(daemon->socket, sizeof daemon->socket, "%s/sock", daemon->directory);
    if (!spawn(daemon, err) && !await_listening(daemon, err))
        return PARITY_OK;
    private_daemon_stop(daemon);
    return err->code;
}

void private_daemon_stop(struct private_daemon *daemon)
{
    if (daemon->pid > 0) {
        kill(daemon->pid, SIGTERM);
        while (waitpid(daemon->pid, NULL, 0) < 0 && errno == EINTR)
            ;
    }
    if (daemon->directory[0]) {
        char lock[sizeof daemon->socket + 8];
        snprintf(lock, sizeof lock, "%s.lock", daemon->socket);
        unlink(lock);
        unlink(daemon->socket);
        rmdir(daemon->directory);
    }
    *daemon = (struct private_daemon){0};
}
