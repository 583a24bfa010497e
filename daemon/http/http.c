#include "daemon/http/http.h"

#include <math.h>
#include <stdlib.h>

#include "daemon/http/snapshot.h"

/* libmicrohttpd listens again after its connection limit only when it next runs. */
#define LONGEST_SLEEP_MS 1000

static const struct route {
    const char *path;
    bool needs_token;
    enum MHD_Result (*serve)(const struct exchange *exchange);
} routes[] = {
    {"/api/v1/jobs", true, route_jobs},       {"/api/v1/job", true, route_job},
    {"/api/v1/verdict", true, route_verdict}, {"/api/v1/difference", true, route_difference},
    {"/api/v1/options", true, route_options}, {"/metrics", false, route_metrics},
};

/* A header and not a cookie, which the browser would also send to other users' ports. The time taken does
 * not depend on where a guess goes wrong. */
static bool has_token(const struct exchange *exchange)
{
    static const char scheme[] = "Bearer ";
    const char *token = exchange->http->token;
    const char *given = http_header(exchange, MHD_HTTP_HEADER_AUTHORIZATION);
    if (!given || strncasecmp(given, scheme, strlen(scheme)) != 0 ||
        strlen(given) != strlen(scheme) + strlen(token))
        return false;
    unsigned difference = 0;
    for (size_t i = 0; token[i]; i++)
        difference |= (unsigned char)(given[strlen(scheme) + i] ^ token[i]);
    return difference == 0;
}

static enum MHD_Result dispatch(const struct exchange *exchange, const char *path)
{
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (strcmp(path, route->path) != 0)
            continue;
        if (route->needs_token && !has_token(exchange))
            return reply_refusal(exchange, MHD_HTTP_UNAUTHORIZED, "token",
                                 "this needs the daemon's token; 'parityctl dashboard' prints a URL with it");
        return route->serve(exchange);
    }
    for (const struct asset *asset = assets; asset->path; asset++) {
        if (strcmp(path, asset->path) != 0)
            continue;
        struct MHD_Response *response =
            MHD_create_response_from_buffer(asset->size, (void *)asset->bytes, MHD_RESPMEM_PERSISTENT);
        return reply_send(exchange, MHD_HTTP_OK, reply_prepare(response, asset->content_type));
    }
    return reply_refusal(exchange, MHD_HTTP_NOT_FOUND, "route", "no such page; the dashboard is at /");
}

/* Called with the headers, then for any body, then at the request's end, and again after a suspension.
 * Only a reply that waits for the end keeps the connection open; until then *state is the struct http. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version, (void)upload;
    struct exchange exchange = {context, connection, state};
    if (*upload_size > 0)
        return MHD_NO;
    if (*state)
        return *state == context ? dispatch(&exchange, path) : snapshot_reply(&exchange);

    /* A web page can point a name of its own at loopback, but then the Host header has that name. */
    const char *host = http_header(&exchange, MHD_HTTP_HEADER_HOST);
    if (!host || !http_host_is_loopback(host))
        return reply_refusal(&exchange, MHD_HTTP_FORBIDDEN, "host",
                             "the Host header must be localhost or a loopback address");
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return reply_refusal(&exchange, MHD_HTTP_METHOD_NOT_ALLOWED, "method",
                             "the dashboard is read-only; parityctl changes jobs");
    *state = context;
    return MHD_YES;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    (void)connection, (void)code;
    if (*state && *state != context)
        snapshot_destroy(*state);
    *state = NULL;
}

static void on_timer(uv_timer_t *timer)
{
    struct http *http = CONTAINER_OF(timer, struct http, timer);
    MHD_run(http->daemon);
    double sleep_ms = MIN(ceil(1000 * snapshots_advance(http)), LONGEST_SLEEP_MS);
    MHD_UNSIGNED_LONG_LONG timeout_ms;
    if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES)
        sleep_ms = MIN(sleep_ms, (double)timeout_ms);
    /* Unless it was woken meanwhile. Never 0, with which libuv would run it again before any I/O. */
    if (!uv_is_active((uv_handle_t *)timer))
        uv_timer_start(timer, on_timer, (uint64_t)MAX(sleep_ms, 1), 0);
}

static void on_events(uv_poll_t *events, int status, int flags)
{
    (void)status, (void)flags;
    struct http *http = CONTAINER_OF(events, struct http, events);
    uv_timer_stop(&http->timer);
    on_timer(&http->timer);
}

int http_start(struct server *server, struct error *err)
{
    union http_address address = server->config.http;
    if (address.any.sa_family == AF_UNSPEC)
        return PARITY_OK;
    struct http *http = server->http = calloc(1, sizeof *http);
    if (!http)
        return error_no_memory(err);
    http->server = server;
    http->on_timer = on_timer;
    TAILQ_INIT(&http->waiting);
    int fd;
    if (random_name(http->token, err) || http_listen(&address, &fd, err))
        return err->code;
    http->daemon = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, http,
                                    MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
                                    LIMIT_HTTP_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
                                    (unsigned)ceil(MIN(server->config.stall_seconds, UINT16_MAX)),
                                    MHD_OPTION_NOTIFY_COMPLETED, on_completed, http, MHD_OPTION_END);
    if (!http->daemon || uv_poll_init(&server->loop, &http->events,
                                      MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd))
        return error_set(err, PARITY_EIO, "cannot start the dashboard's HTTP server");
    uv_timer_init(&server->loop, &http->timer);
    uv_poll_start(&http->events, UV_READABLE, on_events);
    http_wake(http);

    /* A fragment never leaves the browser, so the token reaches no log or proxy by way of the URL. */
    char text[HTTP_ADDRESS_TEXT];
    http_address_text(&address, text);
    snprintf(server->dashboard_url, sizeof server->dashboard_url, "http://%s/#token=%s", text, http->token);
    if (!server->config.quiet)
        log_line("the dashboard is on %s; 'parityctl dashboard' prints its URL", text);
    return PARITY_OK;
}

void http_finish(struct server *server)
{
    struct http *http = server->http;
    if (!http)
        return;
    snapshots_abandon(http);
    if (http->daemon)
        MHD_stop_daemon(http->daemon);
    if (http->metrics)
        MHD_destroy_response(http->metrics);
    free(http);
    server->http = NULL;
}
