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

A _layer_ is a named group of channels, such as a pass, an alpha or the bands of a spectrum. A job's first push
fixes its set of layers, with up to 256 channels in all. A *parity_layer* says where one lies in memory.

*parity_push_layers*(), *parity_push_layer_sums*(), *parity_tiles_put_layers*()
	Frames, sums and tiles with layers.

*parity_film_create_layers*(), *parity_film_add_layers*()
	Single samples with layers.

*parity_list_layers*(), *parity_get_layer_picture*()
	A job's layers, and the mean and variance of one.

*parity_flush*() waits until the pushes are on disk. *parity_ask*() compares two jobs or tests a furnace, and
*parity_attach*() lets a renderer stop as soon as there is a verdict.

Bindings for other languages can read the library's tables of options and results through _parity\_tables.h_.

Any thread may call with any handle. The library never prints, exits or raises a signal, and every wait has a
timeout.

# RUNNING AVERAGES

A renderer that has only the average of all its samples so far sets _running_ in its *parity_batch*, and gives
the total as _spp_. The library sends only what is new, as it does for _cumulative_ in *parity_sums*.

A client's first totals count whole. To resume a render in a new client, set _warmup_ to 1 in its
*parity_options*, give no _source_, and start no earlier than the last total pushed: that first push only marks
where to count from. A first average that clearly holds samples which the job has is refused with *PARITY_EEXIST*.

*parity_take_warning*()
	After a push, gives a message once, or NULL. It says that the average's floats can no longer hold its steps,
	or that first totals may be a resumed render's. The push has counted.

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
