/* Moving the connections' bytes. */
#ifndef PARITY_DAEMON_SOCKETS_H
#define PARITY_DAEMON_SOCKETS_H

#include "daemon/call.h"

/* connection.c, which orders the calls and sends their replies. */

/* Takes fd, also when it refuses the connection. */
void connection_accept(struct server *server, int fd);
/* Time for which the daemon itself stood still is not held against its peers. */
void connections_end_stalled(struct server *server, double stood_still);
void connections_stop(struct server *server);

/* connection_input.c, which reads them. */

bool connection_wants_input(struct connection *connection);
bool connection_is_mid_message(struct connection *connection);
/* One read, of at most `most` bytes of a payload. Returns its bytes: 0 when there are none for now, or ever.
 */
size_t connection_read(struct connection *connection, size_t most);
void connection_note_progress(struct connection *connection, size_t bytes);
/* Stops reading, and forgets a request that has only partly arrived. */
void connection_end_input(struct connection *connection);

/* intake.c, which gives memory to the payloads whose turn it is, or refuses them. */

void connections_feed_hungry(struct server *server);

#endif
