/* What systemd expects of a service. All of it does nothing without libsystemd, or outside a unit. */
#ifndef PARITY_DAEMON_SERVICE_H
#define PARITY_DAEMON_SERVICE_H

#include "base/error.h"

/* *fd is the listening socket of socket activation, or -1. */
int service_socket(int *fd, struct error *err);
double service_watchdog_seconds(void); /* INFINITY for none */
void service_ready(void);
void service_alive(void);
void service_stopping(void);

#endif
