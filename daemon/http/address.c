#include "daemon/http/address.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

static bool parse_host(const char *text, size_t length, uint16_t port, union http_address *address)
{
    char host[HTTP_ADDRESS_TEXT];
    if (length >= sizeof host)
        return false;
    copy_text(host, length + 1, text);
    if (strcmp(host, "[::1]") == 0) {
        address->v6 = (struct sockaddr_in6){AF_INET6, htons(port), .sin6_addr = IN6ADDR_LOOPBACK_INIT};
        return true;
    }
    address->v4 = (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    return strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &address->v4.sin_addr) == 1 &&
            ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

/* The colon of a final ":PORT", or NULL. */
static const char *find_port(const char *text, uint16_t *port)
{
    const char *colon = strrchr(text, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return NULL;
    unsigned long number = strtoul(colon + 1, NULL, 10);
    *port = (uint16_t)number;
    return number <= UINT16_MAX ? colon : NULL;
}

int option_http_address(const char *text, void *target, struct error *err)
{
    uint16_t port;
    const char *colon = find_port(text, &port);
    if (!colon)
        return error_set(err, PARITY_EINVAL,
                         "expected an address and a port, such as 127.0.0.1:7878, not '%s'", text);
    if (!parse_host(text, colon - text, port, target))
        return error_set(err, PARITY_EINVAL,
                         "'%s' is not on loopback; use 127.0.0.1:%u, and ssh -L to look from another machine",
                         text, port);
    return PARITY_OK;
}

bool http_host_is_loopback(const char *host)
{
    union http_address ignored;
    uint16_t port = 0;
    const char *colon = find_port(host, &port);
    return parse_host(host, colon ? (size_t)(colon - host) : strlen(host), port, &ignored);
}

void http_address_text(const union http_address *address, char text[HTTP_ADDRESS_TEXT])
{
    char host[INET_ADDRSTRLEN] = "[::1]";
    bool v4 = address->any.sa_family == AF_INET;
    if (v4)
        inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host);
    snprintf(text, HTTP_ADDRESS_TEXT, "%s:%u", host,
             ntohs(v4 ? address->v4.sin_port : address->v6.sin6_port));
}

int http_listen(union http_address *address, int *fd, struct error *err)
{
    const int on = 1;
    socklen_t size = address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
    *fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* SO_REUSEADDR lets a restarted daemon have its port back at once. */
    if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(*fd, &address->any, size) == 0 && listen(*fd, SOMAXCONN) == 0 &&
        getsockname(*fd, &address->any, &size) == 0)
        return PARITY_OK;
    int cause = errno;
    char text[HTTP_ADDRESS_TEXT];
    http_address_text(address, text);
    if (*fd >= 0)
        close(*fd);
    return error_set(err, PARITY_EIO, "cannot serve the dashboard on %s: %s; port 0 takes any free port",
                     text, strerror(cause));
}
