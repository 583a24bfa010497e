/* The loopback addresses that --http and a Host header may name. No name is ever looked up. */
#ifndef PARITY_DAEMON_HTTP_ADDRESS_H
#define PARITY_DAEMON_HTTP_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>

#include "base/error.h"

union http_address {
    struct sockaddr any; /* its family is AF_UNSPEC for no address */
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* An option_parser, into a union http_address. */
int option_http_address(const char *text, void *target, struct error *err);
/* On any port, so that a forwarded one works. */
bool http_host_is_loopback(const char *host);

#define HTTP_ADDRESS_TEXT 64
void http_address_text(const union http_address *address, char text[HTTP_ADDRESS_TEXT]);
/* The caller owns *fd. A port of 0 becomes the one that was chosen. */
int http_listen(union http_address *address, int *fd, struct error *err);

#endif
