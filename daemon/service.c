#include "daemon/service.h"

#include <math.h>
#include <stdbool.h>

#ifdef HAVE_SYSTEMD
#include <systemd/sd-daemon.h>

int service_socket(int *fd, struct error *err)
{
    int count = sd_listen_fds(true);
    *fd = count > 0 ? SD_LISTEN_FDS_START : -1;
    if (count > 1 || (count == 1 && sd_is_socket_unix(*fd, SOCK_STREAM, true, NULL, 0) <= 0))
        return error_set(err, PARITY_EINVAL, "socket activation must pass one listening Unix stream socket");
    return PARITY_OK;
}

double service_watchdog_seconds(void)
{
    uint64_t microseconds;
    return sd_watchdog_enabled(false, &microseconds) > 0 ? (double)microseconds / 1e6 : INFINITY;
}

static void notify(const char *state)
{
    sd_notify(false, state);
}
#else
int service_socket(int *fd, struct error *err)
{
    (void)err;
    *fd = -1;
    return PARITY_OK;
}

double service_watchdog_seconds(void)
{
    return INFINITY;
}

static void notify(const char *state)
{
    (void)state;
}
#endif

void service_ready(void)
{
    notify("READY=1");
}

void service_alive(void)
{
    if (isfinite(service_watchdog_seconds()))
        notify("WATCHDOG=1");
}

void service_stopping(void)
{
    notify("STOPPING=1");
}
