/* What a job, a source, a picture's size and a socket may be. */
#ifndef PARITY_BASE_NAMES_H
#define PARITY_BASE_NAMES_H

#include <stdbool.h>
#include <sys/un.h>

#include "base/error.h"

/* A valid name is safe as a file name: it has no slash and no leading dot. */
int check_job_name(const char *name, struct error *err);
int check_source_name(const char *name, struct error *err);
int check_colour_id(const char *id, struct error *err);
int check_picture_size(uint64_t width, uint64_t height, struct error *err);
int check_seconds(double seconds, struct error *err);

/* 32 hex digits from the kernel's random source. */
#define RANDOM_NAME_BYTES 33
int random_name(char name[RANDOM_NAME_BYTES], struct error *err);

/* The socket: path if not NULL, else $PARITY_SOCKET, else the user's default. The default's directory
 * is created if `create`, and refused unless it is this user's alone. */
int socket_address(const char *path, bool create, struct sockaddr_un *address, struct error *err);

#endif
