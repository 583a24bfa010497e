/* Fetching what a job holds: its list of layers, and their pictures. */
#include "client/lib/pictures.h"

#include <stdlib.h>

#include "client/lib/client.h"

struct list_call {
    struct request request;
    struct layer_report report;
};

/* A daemon from before layers has only plain jobs, and their status says it all. */
static int fetch_plain_list(struct session *session, struct list_call *call, struct error *err)
{
    struct request request = call->request;
    struct layer_report *report = &call->report;
    parity_status status = {0};
    request.op = OP_STATUS;
    if (session_request(session, &request, NULL, status_record(&status), err))
        return err->code;
    report->layers = plain_layers;
    memcpy(report->means, status.mean, sizeof status.mean);
    report->noises[0] = status.noise;
    return PARITY_OK;
}

static int fetch_list(struct session *session, void *context, struct error *err)
{
    struct list_call *call = context;
    if (session->link.version < LAYERS_VERSION)
        return fetch_plain_list(session, call, err);
    if (session_request(session, &call->request, NULL, layer_report_record(&call->report), err))
        return err->code;
    return layers_check(&call->report.layers, err);
}

static void visit_layers(const struct layer_report *report, parity_layer_visitor visit, void *context)
{
    const struct layers *layers = &report->layers;
    const char *names[PARITY_CHANNELS_MAX];
    for (uint32_t i = 0; i < layers->count; i++) {
        const struct layer *layer = &layers->items[i];
        for (uint32_t c = 0; c < layer->channels; c++)
            names[c] = layers_channel_name(layers, i, c);
        parity_layer_status status = {
            sizeof status,    layer->name, layer->channels, names, report->means + channels_before(layers, i),
            report->noises[i]};
        if (visit(&status, context))
            return;
    }
}

int parity_list_layers(parity_client *client, const char *job, parity_layer_visitor visit, void *context)
{
    struct error *err = thread_error();
    if (!visit)
        return error_set(err, PARITY_EINVAL, "the visitor is NULL");
    struct list_call *call = calloc(1, sizeof *call);
    if (!call)
        return error_no_memory(err);
    int code =
        job_request(&call->request, OP_LAYERS, job, err) ? err->code : client_run(client, fetch_list, call);
    if (code == PARITY_OK)
        visit_layers(&call->report, visit, context);
    free(call);
    return code;
}

struct picture_call {
    struct request request;
    uint32_t width, height, channels;
    double *mean, *variance;
};

static int receive_picture(struct session *session, const struct picture_call *call, struct error *err)
{
    struct request request = call->request;
    struct reply reply = {0};
    if (session->link.version < LAYERS_VERSION && strcmp(request.layer, PLAIN_LAYER) == 0)
        request.layer[0] = '\0';
    if (session_exchange(session, &request, NULL, reply_record(&reply, OP_PICTURE), err))
        return err->code;
    uint64_t bytes = session->link.reader.prefix.payload_bytes,
             each = sizeof(double) * call->channels * call->width * call->height;
    if (reply.width == call->width && reply.height == call->height && bytes == 2 * each)
        return link_receive_bytes(&session->link, call->mean, each, err)
                   ? err->code
                   : link_receive_bytes(&session->link, call->variance, each, err);
    if (link_receive_bytes(&session->link, NULL, bytes, err))
        return err->code;
    return error_set(err, PARITY_EMISMATCH, "the sizes differ: job '%s' is %ux%u, but the buffers are %ux%u",
                     request.job, reply.width, reply.height, call->width, call->height);
}

int picture_fetch(struct session *session, const parity_status *job, double *mean, double *variance,
                  struct error *err)
{
    struct picture_call call = {.width = job->width, job->height, PLANE_CHANNELS, mean, variance};
    if (job_request(&call.request, OP_PICTURE, job->job, err))
        return err->code;
    call.request.channels = call.channels;
    return receive_picture(session, &call, err);
}

static int fetch_picture(struct session *session, void *context, struct error *err)
{
    const struct picture_call *call = context;
    if (session_drain(session, 0, err) || stream_report(session_find(session, call->request.job), false, err))
        return err->code;
    return receive_picture(session, call, err);
}

static int get_picture(parity_client *client, const char *job, const char *layer, struct picture_call *call)
{
    struct error *err = thread_error();
    if (job_request(&call->request, OP_PICTURE, job, err))
        return err->code;
    copy_text(call->request.layer, sizeof call->request.layer, layer);
    call->request.channels = call->channels;
    return client_run(client, fetch_picture, call);
}

int parity_get_picture(parity_client *client, const char *job, uint32_t width, uint32_t height, double *mean,
                       double *variance)
{
    return get_picture(client, job, "",
                       &(struct picture_call){.width = width, height, PLANE_CHANNELS, mean, variance});
}

int parity_get_layer_picture(parity_client *client, const char *job, const char *layer, uint32_t width,
                             uint32_t height, uint32_t channels, double *mean, double *variance)
{
    if (!layer || !layer[0] || strlen(layer) > PARITY_LAYER_NAME_MAX)
        return error_set(thread_error(), PARITY_EINVAL, "a layer's name has 1 to %d bytes",
                         PARITY_LAYER_NAME_MAX);
    return get_picture(client, job, layer,
                       &(struct picture_call){.width = width, height, channels, mean, variance});
}
