libparity(3) "parity"

# NAME

libparity - stream a renderer's output to parityd, and ask whether it is right

# SYNOPSIS

```
#include <parity.h>

cc renderer.c $(pkg-config --cflags --libs parity)
```

# DESCRIPTION

_parity.h_ describes each call. *parity_connect*() gives a client, and *parity_close*() ends it. A renderer
pushes in the shape that it has:

*parity_push_batch*()
	Whole frames, each the mean of fresh samples.

*parity_tiles_put*()
	Tiles that any threads finish in any order.

*parity_film_add*(), *parity_push_sums*()
	Single samples, or the renderer's own sums and sums of squares.

*parity_flush*() waits until the pushes are on disk. *parity_ask*() compares two jobs or tests a furnace, and
*parity_attach*() lets a renderer stop as soon as there is a verdict.

Bindings for other languages can read the library's tables of options and results through _parity\_tables.h_.

Any thread may call with any handle. The library never prints, exits or raises a signal, and every wait has a
timeout.

# RETURN VALUE

A call returns *PARITY_OK* or a *parity_error*. *parity_last_error*() has the message.

A push that returns *PARITY_OK* is counted once, or reported by a later call on its job. After any error the same
frame may be pushed again, and counts once. A forked child may use its parent's client.

# EXAMPLE

```
parity_client *client;
parity_batch batch = PARITY_BATCH_INIT;
batch.job = "job42";
batch.layout.width = width;
batch.layout.height = height;
batch.spp = 8;
if (parity_connect(NULL, &client) || parity_push_batch(client, &batch, rgb) ||
    parity_flush(client, NULL))
	fprintf(stderr, "%s\\n", parity_last_error());
parity_close(client);
```

# SEE ALSO

*parityd*(1), *parityctl*(1), the manual in @DOCS@/docs, and the protocol in @DOCS@/proto
