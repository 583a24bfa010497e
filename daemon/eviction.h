/* Which jobs leave memory when it is short. */
#ifndef PARITY_DAEMON_EVICTION_H
#define PARITY_DAEMON_EVICTION_H

#include "daemon/server.h"

/* Frees idle buffers and unloads idle jobs until the bytes fit, if they can. Returns the job that is next to
 * leave if it must be saved first, else NULL. */
struct job *evict_for(struct server *server, size_t bytes);

#endif
