#include "client/ctl/launch/signals.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"

/* The lowest free descriptor is always the next, and a command that comes here has few open. */
#define DESCRIPTORS_SEARCHED 1000

static atomic_int caught_signal;

/* An unfinished file has a name only on some file systems. Looking among the open files finds libparity's
 * too, and needs no list that a handler could catch half changed. */
static void remove_if_unfinished(int fd)
{
    char link[] = "/proc/self/fd/???", *digit = strchr(link, '?'), path[PATH_MAX] = "";
    for (int unit = DESCRIPTORS_SEARCHED / 10; unit > 0; unit /= 10)
        if (fd >= unit)
            *digit++ = (char)('0' + fd / unit % 10);
    *digit = '\0';
    if ((fcntl(fd, F_GETFL) & O_ACCMODE) != O_WRONLY || readlink(link, path, sizeof path - 1) < 0)
        return;
    const char *slash = strrchr(path, '/');
    if (slash && strncmp(slash + 1, ATOMIC_FILE_PREFIX, strlen(ATOMIC_FILE_PREFIX)) == 0)
        unlink(path);
}

static void tidy_and_stop(int number)
{
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS_SEARCHED; fd++)
        remove_if_unfinished(fd);
    signal(number, SIG_DFL);
    raise(number);
}

/* Unlike SIG_IGN, a handler is not passed on to the renderers that parityctl runs. */
static void carry_on(int number)
{
    (void)number;
}

static void catch_unless_ignored(int number, void (*handler)(int))
{
    struct sigaction before;
    sigaction(number, NULL, &before);
    if (before.sa_handler != SIG_IGN) /* as under nohup */
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
}

static void catch_stops(void (*handler)(int))
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < COUNT_OF(stops); i++)
        catch_unless_ignored(stops[i], handler);
}

void signals_set_up(void)
{
    catch_stops(tidy_and_stop);
    catch_unless_ignored(SIGXFSZ, carry_on);
}

static void note_signal(int number)
{
    caught_signal = number;
}

void interruption_catch(void)
{
    catch_stops(note_signal);
    catch_unless_ignored(SIGPIPE, note_signal);
    /* If this were inherited as ignored, exit statuses would be thrown away. */
    signal(SIGCHLD, SIG_DFL);
}

int interruption(void)
{
    return caught_signal;
}

void interruption_obey(const char *last_words)
{
    fprintf(stderr, "parityctl: %s\n", last_words);
    signal(caught_signal, SIG_DFL);
    raise(caught_signal);
}
