#include "client/lib/payload.h"

#include "base/util.h"
#include "client/lib/forks.h"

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

static bool pack_views(const struct outgoing *push, void *into)
{
    if (push->total_samples)
        return views_widen(push->views, push->less, into);
    bool finite = view_pack(push->views, into);
    if (push->views[1].pixels)
        finite &= view_pack(push->views + 1, into ? (char *)into + view_packed_bytes(push->views) : NULL);
    return finite;
}

bool push_is_loan(const struct session *session, const struct outgoing *push)
{
    return session->loan && push->views->pixels == session->loan->memory && view_is_packed(push->views) &&
           push->request.kind == PARITY_BATCHES;
}

int payload_prepare(struct session *session, const struct outgoing *push, struct payload *payload,
                    struct error *err)
{
    size_t bytes = push_bytes(&push->request);
    struct buffer *buffer = NULL;
    *payload = (struct payload){.finite = true};
    if (push_is_loan(session, push)) {
        buffer = session->loan;
        if (fork_check(session->lent_in, "this frame was borrowed", "borrow one in each process", err))
            return err->code;
        if (bytes > buffer->bytes)
            return error_set(err, PARITY_EINVAL,
                             "the batch is larger than the frame that was borrowed for it");
    } else if (push->total_samples || !view_is_packed(push->views) || sharing_pays(session, bytes)) {
        if (acquire_buffer(session, bytes, &buffer, err))
            return err->code;
        payload->finite = pack_views(push, buffer->memory);
    } else {
        for (size_t i = 0; i < 2 && push->views[i].pixels; i++)
            payload->parts[i] = (struct iovec){(void *)push->views[i].pixels, view_packed_bytes(push->views)};
        payload->finite = pack_views(push, NULL);
    }
    if (buffer) {
        if (share_buffer(session, buffer, err))
            return err->code;
        payload->parts[0] = (struct iovec){buffer->memory, bytes};
        payload->shared = buffer->shared ? buffer : NULL;
    }
    if (!payload->shared)
        memcpy(payload->cargo.parts, payload->parts, sizeof payload->parts);
    return PARITY_OK;
}

bool payload_is_finite(const struct payload *payload, const struct request *request)
{
    struct error ignored;
    struct view view;
    if (!payload->finite || request->kind == PARITY_SUMS)
        return payload->finite;
    view_init(&view, payload->parts[0].iov_base, &(parity_layout){request->width, request->height},
              sizeof(float), &ignored);
    return view_pack(&view, NULL);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15); /* 2^64 over the golden ratio */
    return hash ^ hash >> 32;
}

uint64_t payload_digest(const struct payload *payload, const struct request *request, bool glance)
{
    uint64_t hash =
        mix(mix(mix(request->kind, request->width), request->samples), (uint64_t)request->pair_index);
    uint32_t word;
    size_t at = 0;
    for (const struct iovec *part = payload->parts; part < payload->parts + 2; at -= part++->iov_len) {
        for (; at < part->iov_len; at += (glance ? GLANCE_STEP : 1) * sizeof word) {
            memcpy(&word, (const char *)part->iov_base + at, sizeof word);
            hash = mix(hash, word);
        }
    }
    return hash;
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
