/* The public calls that push a whole frame, or lend one. */
#include "client/lib/layouts.h"
#include "client/lib/push.h"

static int read_batch(struct outgoing *push, const parity_batch *batch, struct error *err)
{
    parity_batch ours;
    return batch_read(&ours, batch, err) ? err->code : outgoing_init(push, &ours, err);
}

static int read_sums(struct outgoing *push, const parity_sums *sums, struct error *err)
{
    parity_sums ours = PARITY_SUMS_INIT;
    if (sized_read(&ours, sizeof ours, sums, SIZE_THROUGH(parity_sums, lossy), err))
        return err->code;
    return outgoing_sums_init(push, &ours, err);
}

int parity_push_batch(parity_client *client, const parity_batch *batch, const float *pixels)
{
    struct error *err = thread_error();
    struct outgoing push;
    struct view view;
    if (read_batch(&push, batch, err) ||
        pixels_from_layout(&push.pixels, &view, &batch->layout, pixels, NULL, err))
        return err->code;
    return push_run(client, &push);
}

int parity_push_layers(parity_client *client, const parity_batch *batch, const parity_layer *layers,
                       uint32_t count)
{
    struct error *err = thread_error();
    struct outgoing push;
    struct layered room;
    if (read_batch(&push, batch, err) ||
        pixels_from_layers(&push.pixels, &room, &batch->layout, layers, count, err))
        return err->code;
    return push_run(client, &push);
}

int parity_push_sums(parity_client *client, const parity_sums *sums, const void *sum, const void *sum_sq)
{
    struct error *err = thread_error();
    struct outgoing push;
    struct view view;
    if (read_sums(&push, sums, err) ||
        pixels_from_layout(&push.pixels, &view, &sums->layout, sum, sum_sq, err))
        return err->code;
    return push_run(client, &push);
}

int parity_push_layer_sums(parity_client *client, const parity_sums *sums, const parity_layer *layers,
                           uint32_t count)
{
    struct error *err = thread_error();
    struct outgoing push;
    struct layered room;
    if (read_sums(&push, sums, err) ||
        pixels_from_layers(&push.pixels, &room, &sums->layout, layers, count, err))
        return err->code;
    return push_run(client, &push);
}

struct borrowing {
    size_t bytes;
    float **pixels;
};

static int lend(struct session *session, void *context, struct error *err)
{
    const struct borrowing *borrowing = context;
    if (payload_lend(session, borrowing->bytes, err))
        return err->code;
    *borrowing->pixels = session->loan->memory;
    return PARITY_OK;
}

int parity_borrow_frame(parity_client *client, uint32_t width, uint32_t height, float **pixels)
{
    struct error *err = thread_error();
    if (!pixels)
        return error_set(err, PARITY_EINVAL, "the place for the pixels is NULL");
    if (check_picture_size(width, height, err))
        return err->code;
    return client_run(client, lend, &(struct borrowing){3 * sizeof(float) * width * height, pixels});
}
