/* The dashboard and /metrics. libmicrohttpd has no thread here: the event loop drives it. */
#ifndef PARITY_DAEMON_HTTP_HTTP_H
#define PARITY_DAEMON_HTTP_HTTP_H

#include "base/error.h"

struct server;

/* Sets server->http and server->dashboard_url, if the configuration has an address. */
int http_start(struct server *server, struct error *err);
/* Once the loop has closed its handles. */
void http_finish(struct server *server);

#endif
