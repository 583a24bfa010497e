#include "proto/messages.h"

#include <stdlib.h>

#include "proto/fields.h"

#define FOR(op) (1u << OP_##op)

static const char *const operations[NAMES_MAX] = {
    [OP_HELLO] = "hello", [OP_BUFFER] = "buffer", [OP_PUSH] = "push",           [OP_SOURCE] = "source",
    [OP_FLUSH] = "flush", [OP_STATUS] = "status", [OP_LIST] = "list",           [OP_WAIT] = "wait",
    [OP_ASK] = "ask",     [OP_SAVE] = "save",     [OP_PICTURE] = "picture",     [OP_LOAD] = "load",
    [OP_SEAL] = "seal",   [OP_DROP] = "drop",     [OP_DASHBOARD] = "dashboard", [OP_LAYERS] = "layers",
};
static const char *const kinds[NAMES_MAX] = {[PARITY_BATCHES] = "batch", [PARITY_SUMS] = "sums"};
static const char *const precisions[NAMES_MAX] = {[PARITY_FLOAT32] = "f32", [PARITY_FLOAT64] = "f64"};
#define STRUCT struct request
static const struct field request_fields[] = {
    {ONE("op", FIELD_NAME, op), .names = operations},
    {ONE("job", FIELD_TEXT, job),
     .variants = ~(FOR(HELLO) | FOR(BUFFER) | FOR(LIST) | FOR(ASK) | FOR(DASHBOARD))},
    {ONE("source", FIELD_TEXT, source), .variants = FOR(PUSH) | FOR(SOURCE)},
    {ONE("seq", FIELD_UNSIGNED, sequence), .variants = FOR(PUSH)},
    {ONE("width", FIELD_UNSIGNED, width), .variants = FOR(PUSH)},
    {ONE("height", FIELD_UNSIGNED, height), .variants = FOR(PUSH)},
    {ONE("kind", FIELD_NAME, kind), .names = kinds, .variants = FOR(PUSH)},
    {ONE("type", FIELD_NAME, precision), .names = precisions, .variants = FOR(PUSH)},
    {ONE("samples", FIELD_UNSIGNED, samples), .variants = FOR(PUSH)},
    {ONE("pair_index", FIELD_SIGNED, pair_index), .variants = FOR(PUSH)},
    {ONE("verify_resend", FIELD_FLAG, verify_resend), .variants = FOR(PUSH)},
    {ONE("lossy", FIELD_FLAG, lossy), .variants = FOR(PUSH)},
    {ONE("half", FIELD_FLAG, half), .variants = FOR(PUSH)},
    {ONE("coarse", FIELD_FLAG, coarse), .variants = FOR(PUSH)},
    {ONE("counted", FIELD_FLAG, counted), .variants = FOR(PUSH)},
    {ONE("seconds", FIELD_REAL, seconds), .variants = FOR(PUSH)},
    {ARRAY("chromaticities", FIELD_REAL, chromaticities), COUNTED_BY(chromaticity_count),
     .variants = FOR(PUSH)},
    {ONE("colour_id", FIELD_TEXT, colour_id), .variants = FOR(PUSH)},
    {ONE("buffer", FIELD_SIGNED, buffer), .variants = FOR(PUSH) | FOR(BUFFER)},
    {ONE("question", FIELD_MAP, question), PRESENT_IF(has_question), .fields = question_fields},
    {ONE("paced", FIELD_FLAG, paced), .variants = FOR(PUSH) | FOR(SOURCE)},
    {ONE("version", FIELD_UNSIGNED, version), .variants = FOR(HELLO)},
    {ONE("session", FIELD_TEXT, session), .variants = FOR(HELLO)},
    {ONE("after", FIELD_TEXT, after), .variants = FOR(LIST)},
    {ONE("other", FIELD_TEXT, other), .variants = FOR(WAIT) | FOR(SOURCE)},
    {ONE("token", FIELD_UNSIGNED, token), .variants = FOR(WAIT)},
    {ONE("timeout_ms", FIELD_UNSIGNED, timeout_ms), .variants = FOR(WAIT)},
    {ONE("sealed", FIELD_FLAG, sealed), .variants = FOR(SEAL)},
    {ONE("replace", FIELD_FLAG, replace), .variants = FOR(LOAD)},
    {ONE("temporary", FIELD_FLAG, temporary), .variants = FOR(LOAD)},
    {ONE("layer", FIELD_TEXT, layer), .variants = FOR(PICTURE), .since = LAYERS_VERSION},
    {ONE("channels", FIELD_UNSIGNED, channels), .variants = FOR(PICTURE), .since = LAYERS_VERSION},
    {ONE("format", FIELD_UNSIGNED, format), .variants = FOR(SAVE)},
    {NULL},
};
#undef STRUCT

void request_init(struct request *request, enum operation op)
{
    *request = (struct request){.op = op,
                                .samples = 1,
                                .pair_index = -1,
                                .buffer = -1,
                                .sealed = 1,
                                .channels = PLANE_CHANNELS,
                                .question.options = PARITY_QUESTION_INIT};
}

struct record request_record(const struct request *request)
{
    return (struct record){request_fields, request, 1u << request->op};
}

int request_unpack(const msgpack_object *map, struct request *request, struct error *err)
{
    request_init(request, OP_NONE);
    if (codec_unpack(map, request_fields, request, err))
        return err->code;
    return request->op == OP_NONE ? error_set(err, PARITY_EPROTOCOL, "a request needs an 'op'") : PARITY_OK;
}

void request_finish(struct request *request)
{
    codec_release(request_fields, request);
}

#define STRUCT struct layer
static const struct field layer_fields[] = {
    {ONE("name", FIELD_TEXT, name)},
    {ONE("channels", FIELD_UNSIGNED, channels)},
    {NULL},
};
#undef STRUCT

#define STRUCT struct layer_report
#define LAYERS_FIELD                                                                                         \
    ARRAY("layers", FIELD_MAP, layers.items), COUNTED_BY(layers.count), .fields = layer_fields
#define NAMES_FIELD ARRAY("channel_names", FIELD_TEXT, layers.channel_names), COUNTED_BY(layers.name_count)
static const struct field layers_fields[] = {{LAYERS_FIELD}, {NAMES_FIELD}, {NULL}};
static const struct field noise_fields[] = {{ONE("noise", FIELD_REAL, noises[0])}, {NULL}};
static const struct field layer_report_fields[] = {
    {LAYERS_FIELD, .beside = noise_fields},
    {NAMES_FIELD},
    {ARRAY("mean", FIELD_REAL, means), COUNTED_BY(channels)},
    {NULL},
};
#undef STRUCT

struct record layers_record(const struct layers *layers)
{
    return (struct record){layers ? layers_fields : NULL, layers, 0};
}

struct record layer_report_record(const struct layer_report *report)
{
    return (struct record){layer_report_fields, report, 0};
}

/* NULL if it is absent. */
static const msgpack_object *value_of(const msgpack_object *map, const char *key)
{
    size_t length = strlen(key);
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object_kv *entry = &map->via.map.ptr[i];
        if (entry->key.type == MSGPACK_OBJECT_STR && entry->key.via.str.size == length &&
            memcmp(entry->key.via.str.ptr, key, length) == 0 && entry->val.type != MSGPACK_OBJECT_NIL)
            return &entry->val;
    }
    return NULL;
}

static size_t length_of(const msgpack_object *array)
{
    return array && array->type == MSGPACK_OBJECT_ARRAY ? array->via.array.size : 0;
}

int request_unpack_layers(const msgpack_object *map, struct request *request, struct layers **room,
                          struct error *err)
{
    const msgpack_object *items = request->op == OP_PUSH ? value_of(map, "layers") : NULL;
    if (!items)
        return PARITY_OK;
    /* The codec would drop what it has no room for. */
    size_t count = length_of(items), most = MAX(count, length_of(value_of(map, "channel_names")));
    if (most > PARITY_CHANNELS_MAX)
        return error_set(err, PARITY_ELIMIT,
                         "too many channels: this push has %zu or more, and a job holds at most %d", most,
                         PARITY_CHANNELS_MAX);
    if (!*room && !(*room = malloc(sizeof **room)))
        return error_no_memory(err);
    struct layers *layers = *room;
    layers->count = layers->name_count = 0;
    /* An absent key must not keep its value from the last push. */
    memset(layers->items, 0, count * sizeof *layers->items);
    if (codec_unpack(map, layers_fields, layers, err) || layers_check(layers, err))
        return err->code;
    request->layers = layers;
    return PARITY_OK;
}

uint64_t push_bytes(const struct request *push)
{
    uint64_t values = (uint64_t)layers_channels(layers_or_plain(push->layers)) * push->width * push->height;
    return (push->kind == PARITY_SUMS ? 2 : 1) * values * precision_bytes(push->precision);
}

#define STRUCT struct reply_head
#define FAILURE 1u
static const struct field head_fields[] = {
    {ONE("ok", FIELD_FLAG, ok)},
    {ONE("error", FIELD_TEXT, error), .variants = FAILURE},
    {ONE("message", FIELD_TEXT, message), .variants = FAILURE},
    {NULL},
};
#undef STRUCT

struct record reply_head_record(const struct reply_head *head)
{
    return (struct record){head_fields, head, head->ok ? 0 : FAILURE};
}

#define STRUCT struct reply
static const struct field source_fields[] = {
    {ONE("seq", FIELD_UNSIGNED, source_sequence)},
    {ONE("pushes", FIELD_UNSIGNED, source_pushes)},
    {ONE("samples", FIELD_UNSIGNED, source_samples)},
    {NULL},
};
static const struct field answer_fields[] = {
    {ONE("verdict", FIELD_NAME, answer.verdict), .names = verdict_names},
    {ONE("deferred", FIELD_FLAG, answer.deferred)},
    {ONE("error", FIELD_TEXT, answer.error)},
    {ONE("message", FIELD_TEXT, answer.message)},
    {ONE("basis", FIELD_UNSIGNED, answer.basis)},
    {NULL},
};
static const struct field reply_fields[] = {
    {ONE("duplicate", FIELD_FLAG, duplicate), .variants = FOR(PUSH)},
    {ONE("batches", FIELD_UNSIGNED, batches), .variants = FOR(PUSH)},
    {ONE("samples", FIELD_UNSIGNED, samples), .variants = FOR(PUSH)},
    {GROUP("source", source_fields), .variants = FOR(PUSH) | FOR(SOURCE)},
    {GROUP("answer", answer_fields), PRESENT_IF(has_answer)},
    {ONE("basis", FIELD_UNSIGNED, basis), .variants = FOR(SOURCE)},
    {ONE("version", FIELD_UNSIGNED, version), .variants = FOR(HELLO)},
    {ONE("server", FIELD_TEXT, server), .variants = FOR(HELLO)},
    {ONE("durable", FIELD_FLAG, durable), .variants = FOR(FLUSH) | FOR(LOAD) | FOR(SEAL)},
    {ONE("token", FIELD_UNSIGNED, token), .variants = FOR(WAIT)},
    {ONE("width", FIELD_UNSIGNED, width), .variants = FOR(PICTURE)},
    {ONE("height", FIELD_UNSIGNED, height), .variants = FOR(PICTURE)},
    {ONE("url", FIELD_TEXT, url), .variants = FOR(DASHBOARD)},
    {NULL},
};
#undef STRUCT

struct record reply_record(const struct reply *reply, enum operation op)
{
    return (struct record){reply_fields, reply, 1u << op};
}

#define STRUCT parity_status
static const struct field status_fields[] = {
    {ONE("job", FIELD_TEXT, job)},
    {ONE("width", FIELD_UNSIGNED, width)},
    {ONE("height", FIELD_UNSIGNED, height)},
    {ONE("kind", FIELD_NAME, kind), .names = kinds},
    {ONE("batches", FIELD_UNSIGNED, batches)},
    {ONE("samples", FIELD_UNSIGNED, samples)},
    {ONE("sources", FIELD_UNSIGNED, sources)},
    {FIXED("mean", mean)},
    {ONE("noise", FIELD_REAL, noise)},
    {ONE("convergence", FIELD_REAL, convergence)},
    {ONE("rate", FIELD_REAL, rate)},
    {ONE("last_push", FIELD_REAL, last_push)},
    {ONE("idle_seconds", FIELD_REAL, idle_seconds)},
    {ONE("sealed", FIELD_FLAG, sealed)},
    {ONE("nonfinite", FIELD_UNSIGNED, nonfinite)},
    {ONE("repeated", FIELD_UNSIGNED, repeated)},
    {ONE("torn", FIELD_UNSIGNED, torn)},
    {ONE("reloads", FIELD_UNSIGNED, reloads)},
    {ONE("running_averages", FIELD_FLAG, running_averages)},
    {ONE("layers", FIELD_UNSIGNED, layers)},
    {ONE("channels", FIELD_UNSIGNED, channels)},
    {ONE("layer", FIELD_TEXT, layer)},
    {ONE("timed", FIELD_UNSIGNED, timed)},
    {ONE("seconds", FIELD_REAL, seconds)},
    {NULL},
};
#undef STRUCT

struct record status_record(const parity_status *status)
{
    return (struct record){status_fields, status, 0};
}

#define STRUCT struct job_page
static const struct field page_fields[] = {
    {ARRAY("jobs", FIELD_MAP, jobs), COUNTED_BY(count), .fields = status_fields},
    {ONE("more", FIELD_FLAG, more)},
    {NULL},
};
#undef STRUCT

struct record page_record(const struct job_page *page)
{
    return (struct record){page_fields, page, 0};
}
