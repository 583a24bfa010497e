#include "client/lib/push.h"

#include <inttypes.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/util.h"

int plane_init(struct plane *plane, const void *pixels, const parity_layout *layout, size_t value_bytes,
               struct error *err)
{
    if (!pixels || !layout)
        return error_set(err, PARITY_EINVAL, "the pixels or their layout are NULL");
    if (check_picture_size(layout->width, layout->height, err))
        return err->code;
    *plane = (struct plane){pixels, *layout, value_bytes};
    if (layout->channels == 0)
        plane->layout.channels = 3;
    if (plane->layout.channels != 3 && plane->layout.channels != 4)
        return error_set(err, PARITY_EINVAL, "a pixel has 3 or 4 channels, not %u", layout->channels);
    size_t row_bytes = value_bytes * plane->layout.channels * layout->width;
    if (layout->row_stride == 0)
        plane->layout.row_stride = row_bytes;
    if (plane->layout.row_stride < row_bytes || plane->layout.row_stride % value_bytes)
        return error_set(err, PARITY_EINVAL,
                         "row_stride is %zu, and must be a multiple of %zu bytes and at least %zu",
                         layout->row_stride, value_bytes, row_bytes);
    return PARITY_OK;
}

const void *plane_row(const struct plane *plane, uint32_t y)
{
    const parity_layout *layout = &plane->layout;
    return (const char *)plane->pixels +
           (layout->bottom_up ? layout->height - 1 - y : y) * layout->row_stride;
}

/* Adding one to an exponent of all ones carries into the sign bit. Integers vectorise; isfinite does not. */
static bool all_finite(const void *values, size_t count, size_t value_bytes)
{
    uint32_t exponent = value_bytes == sizeof(float) ? 0x7f800000 : 0x7ff00000, one = exponent & -exponent;
    uint32_t carries = 0, word;
    if (value_bytes == sizeof(float)) {
        for (size_t i = 0; i < count; i++) {
            memcpy(&word, (const char *)values + 4 * i, sizeof word);
            carries |= (word & exponent) + one;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            memcpy(&word, (const char *)values + 8 * i + 4, sizeof word);
            carries |= (word & exponent) + one;
        }
    }
    return carries >> 31 == 0;
}

static inline void drop_alpha(char *restrict into, const char *restrict row, size_t width, size_t value_bytes)
{
    for (size_t x = 0; x < width; x++)
        memcpy(into + 3 * value_bytes * x, row + 4 * value_bytes * x, 3 * value_bytes);
}

bool plane_pack_row(const struct plane *plane, uint32_t y, void *into)
{
    const void *row = plane_row(plane, y);
    size_t width = plane->layout.width;
    if (into && plane->layout.channels == 3)
        memcpy(into, row, 3 * width * plane->value_bytes);
    else if (into && plane->value_bytes == sizeof(float))
        drop_alpha(into, row, width, sizeof(float));
    else if (into)
        drop_alpha(into, row, width, sizeof(double));
    return all_finite(into ? into : row, 3 * width, plane->value_bytes);
}

static size_t packed_row_bytes(const struct plane *plane)
{
    return 3 * plane->value_bytes * plane->layout.width;
}

static bool is_packed(const struct plane *plane)
{
    return plane->layout.row_stride == packed_row_bytes(plane) && !plane->layout.bottom_up;
}

#ifdef __SSE2__
#define STREAMED_BYTES ((size_t)8 << 20) /* a smaller frame is better left in cache for the daemon */

/* Copies and checks in one pass, with stores that do not first read the memory that they replace. */
static bool stream_floats(float *into, const float *from, size_t count)
{
    const __m128i exponent = _mm_set1_epi32(0x7f800000);
    __m128i bad = _mm_setzero_si128();
    size_t whole = count - count % 16;
    for (size_t line = 0; line < whole; line += 16) {
        _mm_prefetch((const char *)(from + line) + 2048, _MM_HINT_T0);
        for (size_t i = line; i < line + 16; i += 4) {
            __m128i values = _mm_loadu_si128((const __m128i *)(from + i));
            bad = _mm_or_si128(bad, _mm_cmpeq_epi32(_mm_and_si128(values, exponent), exponent));
            _mm_stream_si128((__m128i *)(into + i), values);
        }
    }
    _mm_sfence();
    memcpy(into + whole, from + whole, (count - whole) * sizeof *from);
    return _mm_movemask_epi8(bad) == 0 && all_finite(from + whole, count - whole, sizeof *from);
}
#endif

static bool pack_planes(const struct outgoing *push, char *into)
{
#ifdef __SSE2__
    size_t bytes = push_bytes(&push->request);
    if (into && push->request.kind == PARITY_BATCHES && is_packed(push->planes) && bytes >= STREAMED_BYTES)
        return stream_floats((float *)into, push->planes->pixels, bytes / sizeof(float));
#endif
    bool finite = true;
    for (const struct plane *plane = push->planes; plane < push->planes + 2 && plane->pixels; plane++) {
        for (uint32_t y = 0; y < plane->layout.height; y++) {
            finite &= plane_pack_row(plane, y, into);
            if (into)
                into += packed_row_bytes(plane);
        }
    }
    return finite;
}

/* Where a push's pixels are when it is sent. */
struct payload {
    struct cargo cargo;
    struct buffer *buffer; /* NULL if they go inline from the caller's own memory */
    bool finite;           /* as far as was looked */
};

static int prepare_payload(parity_client *client, const struct stream *stream, const struct outgoing *push,
                           struct payload *payload, struct error *err)
{
    const struct plane *planes = push->planes;
    size_t bytes = push_bytes(&push->request);
    bool as_it_lies = !push->pack && is_packed(planes);
    *payload = (struct payload){.finite = true};
    if (as_it_lies && !planes[1].pixels && client->loan && planes->pixels == client->loan->memory) {
        if (bytes > client->loan->bytes)
            return error_set(err, PARITY_EINVAL,
                             "the batch is larger than the frame that was borrowed for it");
        payload->buffer = client->loan;
    } else if (as_it_lies && !sharing_pays(client, bytes)) {
        for (size_t i = 0; i < 2 && planes[i].pixels; i++)
            payload->cargo.parts[i] =
                (struct iovec){(void *)planes[i].pixels, packed_row_bytes(planes) * planes->layout.height};
        payload->finite = pack_planes(push, NULL);
        return PARITY_OK;
    } else {
        if (buffer_acquire(client, bytes, &payload->buffer, err))
            return err->code;
        void *into = payload->buffer->memory;
        payload->finite = push->pack ? push->pack(push, stream, into) : pack_planes(push, into);
    }
    if (buffer_share(client, payload->buffer, err))
        return err->code;
    if (!payload->buffer->shared)
        payload->cargo.parts[0] = (struct iovec){payload->buffer->memory, bytes};
    return PARITY_OK;
}

static bool same_shape(const struct request *a, const struct request *b)
{
    bool same = a->width == b->width && a->height == b->height && a->kind == b->kind &&
                a->chromaticity_count == b->chromaticity_count;
    for (uint32_t i = 0; i < a->chromaticity_count; i++)
        same &= a->chromaticities[i] == b->chromaticities[i];
    return same;
}

static void count_push(parity_client *client, struct stream *stream, const struct request *request)
{
    stream->sequence = request->sequence;
    stream->pushes++;
    stream->samples += request->samples;
    client->counters.pushes++;
    client->counters.shared += request->buffer >= 0;
}

/* Without a reply, the daemon may or may not have the push. Its sequence number then stays unused, so that
 * pushing it again is a resend. */
static int send_and_wait(parity_client *client, struct stream *stream, const struct request *request,
                         const struct payload *payload, struct error *err)
{
    struct reply reply = {0};
    if (client_drain(client, 0, err))
        return err->code;
    int code = client_exchange(client, request, &payload->cargo, reply_record(&reply, OP_PUSH), err);
    stream->unanswered = client->link.fd < 0;
    if (code && client->link.fd >= 0)
        stream->sequence = request->sequence;
    else if (code && request->buffer >= 0 && payload->buffer != client->loan)
        payload->buffer->busy = true;
    if (code)
        return code;
    count_push(client, stream, request);
    stream_note_reply(client, stream, &reply);
    if (reply.duplicate)
        stream_reconcile(client, stream, &reply);
    stream->accepted = *request;
    stream->proven = true;
    return PARITY_OK;
}

static int send_and_go(parity_client *client, struct stream *stream, const struct request *request,
                       const struct payload *payload, struct error *err)
{
    if (client_drain(client, PUSHES_IN_FLIGHT - 1, err) ||
        link_send(&client->link, request, &payload->cargo, err))
        return err->code;
    struct buffer *shared = request->buffer >= 0 ? payload->buffer : NULL;
    if (shared)
        shared->busy = true;
    client->flights[client->flight_count++] = (struct flight){stream, shared, request->samples};
    count_push(client, stream, request);
    return PARITY_OK;
}

int push_send(parity_client *client, struct stream *stream, struct outgoing *push, struct error *err)
{
    if (stream->warmed < client->options.warmup) {
        stream->warmed++;
        client->counters.warmup++;
        return PARITY_OK;
    }
    struct payload payload;
    if (prepare_payload(client, stream, push, &payload, err))
        return err->code;

    struct request *request = &push->request;
    copy_text(request->source, sizeof request->source, client->source);
    request->sequence = stream->sequence + 1;
    request->verify_resend = client->options.source && !stream->unanswered;
    request->buffer = payload.buffer && payload.buffer->shared ? payload.buffer - client->buffers : -1;
    request->has_question = stream->has_question && stream->answer.verdict == PARITY_UNDECIDED;
    if (request->has_question)
        request->question = stream->question;

    /* Only a push that is sure to be taken goes without waiting, so a refusal comes from its own call. */
    bool routine = stream->proven && same_shape(request, &stream->accepted) && payload.finite;
    int code = (routine && !client->options.synchronous ? send_and_go : send_and_wait)(
        client, stream, request, &payload, err);
    if (code == PARITY_OK && payload.buffer == client->loan)
        client->loan = NULL;
    return code;
}

int push_action(parity_client *client, void *context, struct error *err)
{
    struct outgoing *push = context;
    struct stream *stream;
    return stream_open(client, push->request.job, &stream, err) ? err->code
                                                                : push_send(client, stream, push, err);
}

int outgoing_init(struct outgoing *push, const parity_batch *batch, struct error *err)
{
    struct request *request = &push->request;
    *push = (struct outgoing){.pack = NULL};
    if (job_request(request, OP_PUSH, batch->job, err) ||
        check_picture_size(batch->layout.width, batch->layout.height, err))
        return err->code;
    if (batch->spp == 0 || batch->spp > LIMIT_SPP)
        return error_set(err, PARITY_EINVAL, "a push has 1 to 2^40 samples per pixel, not %" PRIu64,
                         batch->spp);
    if (batch->pair_index >= LIMIT_PAIR_INDEX)
        return error_set(err, PARITY_ELIMIT, "a pair index must be below %u", LIMIT_PAIR_INDEX);
    request->width = batch->layout.width;
    request->height = batch->layout.height;
    request->samples = batch->spp;
    request->pair_index = MAX(batch->pair_index, -1);
    request->lossy = batch->lossy != 0;
    request->half = batch->half != 0;
    if (batch->chromaticities) {
        request->chromaticity_count = COUNT_OF(request->chromaticities);
        memcpy(request->chromaticities, batch->chromaticities, sizeof request->chromaticities);
    }
    return PARITY_OK;
}

int batch_read(parity_batch *ours, const parity_batch *theirs, struct error *err)
{
    *ours = (parity_batch)PARITY_BATCH_INIT;
    return sized_read(ours, sizeof *ours, theirs, SIZE_THROUGH(parity_batch, lossy), err);
}

int parity_push_batch(parity_client *client, const parity_batch *batch, const float *pixels)
{
    struct error *err = thread_error();
    parity_batch ours;
    struct outgoing push;
    if (batch_read(&ours, batch, err) || outgoing_init(&push, &ours, err) ||
        plane_init(push.planes, pixels, &ours.layout, sizeof *pixels, err))
        return err->code;
    return client_run(client, push_action, &push);
}
