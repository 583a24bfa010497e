#include "client/lib/payload.h"

#include "base/util.h"
#include "client/lib/forks.h"
#include "client/lib/packing.h"

#define WORTH_SHARING ((size_t)32 << 10) /* below this, the socket's copy costs next to nothing */
#define GLANCE_STEP 997 /* in 32-bit words; a prime, so that it meets every channel and column */

static bool sharing_pays(const struct session *session, size_t bytes)
{
    return bytes >= WORTH_SHARING && !session->options.inline_only && !session->sharing_refused;
}

static struct buffer *free_buffer(struct session *session)
{
    for (struct buffer *buffer = session->buffers; buffer < session->buffers + PUSHES_IN_FLIGHT; buffer++)
        if (!buffer->busy && buffer != session->loan)
            return buffer;
    return NULL;
}

static int acquire_buffer(struct session *session, size_t bytes, struct buffer **buffer, struct error *err)
{
    while (!(*buffer = free_buffer(session)))
        if (session_drain(session, session->flight_count - 1, err))
            return err->code;
    return buffer_prepare(*buffer, bytes, sharing_pays(session, bytes), err);
}

/* Offers the buffer to the daemon if it has not been. Afterwards buffer->shared says whether it took it. */
static int share_buffer(struct session *session, struct buffer *buffer, struct error *err)
{
    if (buffer->shared || buffer->fd < 0 || session->sharing_refused)
        return PARITY_OK;
    struct request request;
    struct reply reply = {0};
    request_init(&request, OP_BUFFER);
    request.buffer = buffer - session->buffers;
    int code = session_exchange(session, &request, &(struct cargo){.fd = &buffer->fd},
                                reply_record(&reply, OP_BUFFER), err);
    if (session->link.fd < 0)
        return code;
    /* A forwarded socket carries no descriptors. */
    buffer->shared = code == PARITY_OK;
    session->sharing_refused = !buffer->shared;
    return PARITY_OK;
}

bool push_is_loan(const struct session *session, const struct outgoing *push)
{
    return session->loan && push->request.kind == PARITY_BATCHES &&
           pixels_in_place(&push->pixels, 0) == session->loan->memory;
}

static int check_loan(const struct session *session, size_t bytes, struct error *err)
{
    if (fork_check(session->lent_in, "this frame was borrowed", "borrow one in each process", err))
        return err->code;
    if (bytes > session->loan->bytes)
        return error_set(err, PARITY_EINVAL, "the batch is larger than the frame that was borrowed for it");
    return PARITY_OK;
}

static struct growth pack(const struct outgoing *push, struct totals *totals, void *into)
{
    return push->total_samples
               ? totals_growth(totals, &push->pixels, push->total_samples, push->request.half, into)
               : (struct growth){pixels_pack(&push->pixels, NULL, into)};
}

int payload_prepare(struct session *session, const struct outgoing *push, struct totals *totals,
                    struct payload *payload, struct error *err)
{
    size_t bytes = push_bytes(&push->request);
    bool on_loan = push_is_loan(session, push);
    bool must_copy = push->total_samples || !pixels_in_place(&push->pixels, 0);
    struct buffer *buffer = on_loan ? session->loan : NULL;
    struct growth packed = {.finite = true};
    if (on_loan && check_loan(session, bytes, err))
        return err->code;
    if (must_copy || (!on_loan && sharing_pays(session, bytes))) {
        if (acquire_buffer(session, bytes, &buffer, err))
            return err->code;
        packed = pack(push, totals, buffer->memory);
    } else if (!on_loan) {
        packed = pack(push, totals, NULL);
    }
    if (buffer && share_buffer(session, buffer, err))
        return err->code;

    *payload = (struct payload){push->pixels, buffer && buffer->shared ? buffer : NULL,
                                .finite = packed.finite, .coarse = packed.coarse};
    payload->pixels.value_bytes = precision_bytes(push->request.precision);
    if (buffer)
        payload->pixels = pixels_packed_in(&payload->pixels, buffer->memory);
    for (uint32_t part = 0; !payload->shared && part < push->pixels.parts; part++)
        payload->cargo.parts[part] =
            (struct iovec){(void *)pixels_in_place(&payload->pixels, part), bytes / push->pixels.parts};
    return PARITY_OK;
}

bool payload_is_finite(const struct payload *payload)
{
    return payload->finite && pixels_pack(&payload->pixels, NULL, NULL);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */
    return hash ^ hash >> 32;
}

static uint64_t mix_words(uint64_t hash, const void *words, size_t bytes, size_t step)
{
    uint32_t word;
    for (size_t at = 0; at < bytes; at += step * sizeof word) {
        memcpy(&word, (const char *)words + at, sizeof word);
        hash = mix(hash, word);
    }
    return hash;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = mix(hash, (unsigned char)*text);
    return mix(hash, 0);
}

uint64_t push_shape(const struct request *request)
{
    const struct layers *layers = layers_or_plain(request->layers);
    uint64_t hash =
        mix_words(mix(mix(request->kind, request->width), request->height), request->chromaticities,
                  request->chromaticity_count * sizeof *request->chromaticities, 1);
    hash = mix_text(hash, request->colour_id);
    for (uint32_t i = 0; i < layers->count; i++)
        hash = mix(mix_text(hash, layers->items[i].name), layers->items[i].channels);
    for (uint32_t i = 0; i < layers->name_count; i++)
        hash = mix_text(hash, layers->channel_names[i]);
    return hash;
}

/* A sum over the layers, since their order does not make another frame. Nor does a lone layer's name. */
uint64_t payload_digest(const struct payload *payload, const struct request *request, bool glance)
{
    const struct pixels *pixels = &payload->pixels;
    const struct layers *layers = pixels->layers;
    uint64_t labels =
        mix(mix(mix(request->kind, request->width), request->samples), (uint64_t)request->pair_index);
    uint64_t digest = 0;
    size_t at = 0;
    for (const struct layer *layer = layers->items; layer < layers->items + layers->count; layer++) {
        size_t bytes = pixels->value_bytes * layer->channels * pixels->width * pixels->height;
        uint64_t hash = mix_text(labels, layers_are_one_plane(layers) ? "" : layer->name);
        for (uint32_t part = 0; part < pixels->parts; part++)
            hash = mix_words(hash, (const char *)pixels_in_place(pixels, part) + at, bytes,
                             glance ? GLANCE_STEP : 1);
        digest += hash;
        at += bytes;
    }
    return digest;
}

int payload_lend(struct session *session, size_t bytes, struct error *err)
{
    struct buffer *buffer;
    session->loan = NULL;
    if (acquire_buffer(session, bytes, &buffer, err))
        return err->code;
    session->loan = buffer;
    session->lent_in = fork_generation();
    return PARITY_OK;
}
