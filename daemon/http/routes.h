/* What the routes share. */
#ifndef PARITY_DAEMON_HTTP_ROUTES_H
#define PARITY_DAEMON_HTTP_ROUTES_H

#include <jansson.h>
#include <microhttpd.h>

#include "base/asset.h"
#include "base/names.h"
#include "daemon/server.h"

struct http {
    struct server *server;
    struct MHD_Daemon *daemon;
    uv_poll_t events;
    uv_timer_t timer;
    uv_timer_cb on_timer;
    char token[RANDOM_NAME_BYTES];

    /* snapshot.c */
    TAILQ_HEAD(, snapshot) waiting;
    bool taking;
    double rest_until, short_rest_until; /* the second is for an urgent snapshot */
    uint64_t revision;                   /* of the jobs, when last looked at */
    double changed_at;
    size_t unsent_bytes;

    /* metrics.c */
    struct MHD_Response *metrics;
    double metrics_until;
};

struct exchange {
    struct http *http;
    struct MHD_Connection *connection;
    void **state; /* a route that suspends the connection keeps its snapshot here */
};

enum MHD_Result route_jobs(const struct exchange *exchange);
enum MHD_Result route_job(const struct exchange *exchange);
enum MHD_Result route_verdict(const struct exchange *exchange);
enum MHD_Result route_difference(const struct exchange *exchange);
enum MHD_Result route_options(const struct exchange *exchange);
enum MHD_Result route_metrics(const struct exchange *exchange);

/* Has libmicrohttpd and the waiting snapshots looked at soon. */
static inline void http_wake(struct http *http)
{
    if (!http->server->closed)
        uv_timer_start(&http->timer, http->on_timer, 1, 0);
}

static inline bool snapshots_are_pending(const struct http *http)
{
    return http->taking || !TAILQ_EMPTY(&http->waiting);
}

/* A value from the query string, or from a header. NULL if there is none. */
const char *http_argument(const struct exchange *exchange, const char *name);
const char *http_header(const struct exchange *exchange, const char *name);

/* Adds the headers that every reply has. NULL stays NULL. */
struct MHD_Response *reply_prepare(struct MHD_Response *response, const char *content_type);
/* These release what they are given. If that is NULL, for lack of memory, the connection is closed. */
enum MHD_Result reply_send(const struct exchange *exchange, unsigned status, struct MHD_Response *response);
enum MHD_Result reply_json(const struct exchange *exchange, unsigned status, json_t *value);

enum MHD_Result reply_refusal(const struct exchange *exchange, unsigned status, const char *name,
                              const char *message);
enum MHD_Result reply_error(const struct exchange *exchange, const struct error *err);

/* The page's files, from embed.py. A NULL path ends them. */
extern const struct asset assets[];

#endif
