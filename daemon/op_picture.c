/* What a job holds: its list of layers, and their pictures. */
#include "daemon/requests.h"
#include "stats/layer_summary.h"

static int run_layers(struct task *task, struct error *err)
{
    const struct accumulator *accumulator = task->job->accumulator;
    struct layer_report report = {*accumulator->layers, layers_channels(accumulator->layers)};
    for (uint32_t i = 0; i < report.layers.count; i++)
        report.noises[i] = summarise_layer(accumulator, i, report.means + channels_before(&report.layers, i));
    return call_encode(call_of(task), layer_report_record(&report), 0, err);
}

void layers_start(struct call *call)
{
    static const struct task_type layers_task = {
        .needs_pixels = true, .run = run_layers, .done = call_task_done};
    task_submit(call->connection->server, &call->task, &layers_task, call->request.job, NULL);
}

static size_t picture_values(const struct task *task, const struct request *request)
{
    /* No layer is wider than its job, so a wrong count is refused for what it is, and not for its memory. */
    size_t channels = MIN(request->channels, MAX(task->job->status.channels, PLANE_CHANNELS));
    return channels * task->job->status.width * task->job->status.height;
}

/* The mean, the variance, and a plane's row of each. */
static int plan_picture(struct task *task, struct error *err)
{
    (void)err;
    size_t row = (size_t)PLANE_CHANNELS * task->job->status.width;
    task->scratch_bytes = 2 * sizeof(double) * (picture_values(task, &call_of(task)->request) + row);
    return PARITY_OK;
}

/* Without a name it is the main layer's first plane, which is always three wide. */
static int find_layer(const struct layers *layers, const struct request *request, uint32_t *index,
                      struct error *err)
{
    int found = request->layer[0] ? layers_find(layers, request->layer) : 0;
    if (found < 0)
        return error_set(err, PARITY_EMISMATCH, "job '%s' has no layer '%s'; it has %s", request->job,
                         request->layer, layers_named(layers).text);
    *index = (uint32_t)found;
    uint32_t channels = request->layer[0] ? layers->items[found].channels : PLANE_CHANNELS;
    if (channels == request->channels)
        return PARITY_OK;
    return error_set(err, PARITY_EMISMATCH, "job '%s': layer '%s' has a width of %u, not %u", request->job,
                     layers->items[found].name, channels, request->channels);
}

static void spread_row(double *into, size_t channels, const double *row, size_t width, size_t pixels)
{
    for (size_t x = 0; x < pixels; x++)
        for (size_t c = 0; c < width; c++)
            into[channels * x + c] = row[PLANE_CHANNELS * x + c];
}

static int run_picture(struct task *task, struct error *err)
{
    struct call *call = call_of(task);
    const struct accumulator *accumulator = task->job->accumulator;
    uint32_t index = 0;
    if (find_layer(accumulator->layers, &call->request, &index, err))
        return err->code;
    call->reply.width = accumulator->grid.width;
    call->reply.height = accumulator->grid.height;
    size_t channels = call->request.channels, pixels = call->reply.width;
    size_t values = channels * pixels * call->reply.height;
    double *mean = task->scratch->memory, *mean_row = mean + 2 * values,
           *variance_row = mean_row + PLANE_CHANNELS * pixels;
    for (uint32_t y = 0; y < call->reply.height; y++, mean += channels * pixels) {
        const struct plane *plane = accumulator_layer(accumulator, index);
        for (size_t first = 0; first < channels; first += PLANE_CHANNELS, plane++) {
            size_t width = MIN(PLANE_CHANNELS, channels - first);
            plane_estimate_row(plane, y, mean_row, variance_row);
            spread_row(mean + first, channels, mean_row, width, pixels);
            spread_row(mean + values + first, channels, variance_row, width, pixels);
        }
    }
    return call_encode(call, reply_record(&call->reply, OP_PICTURE), 2 * sizeof(double) * values, err);
}

void picture_start(struct call *call)
{
    static const struct task_type picture_task = {.needs_pixels = true,
                                                  .keeps_scratch = true,
                                                  .plan = plan_picture,
                                                  .run = run_picture,
                                                  .done = call_task_done};
    task_submit(call->connection->server, &call->task, &picture_task, call->request.job, NULL);
}
