#include "proto/messages.h"

#include "proto/fields.h"

#define FOR(op) (1u << OP_##op)

static const char *const operations[NAMES_MAX] = {
    [OP_HELLO] = "hello", [OP_BUFFER] = "buffer", [OP_PUSH] = "push",           [OP_SOURCE] = "source",
    [OP_FLUSH] = "flush", [OP_STATUS] = "status", [OP_LIST] = "list",           [OP_WAIT] = "wait",
    [OP_ASK] = "ask",     [OP_SAVE] = "save",     [OP_PICTURE] = "picture",     [OP_LOAD] = "load",
    [OP_SEAL] = "seal",   [OP_DROP] = "drop",     [OP_DASHBOARD] = "dashboard",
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
    {ARRAY("chromaticities", FIELD_REAL, chromaticities), COUNTED_BY(chromaticity_count),
     .variants = FOR(PUSH)},
    {ONE("buffer", FIELD_SIGNED, buffer), .variants = FOR(PUSH) | FOR(BUFFER)},
    {ONE("question", FIELD_MAP, question), PRESENT_IF(has_question), .fields = question_fields},
    {ONE("version", FIELD_UNSIGNED, version), .variants = FOR(HELLO)},
    {ONE("session", FIELD_TEXT, session), .variants = FOR(HELLO)},
    {ONE("after", FIELD_TEXT, after), .variants = FOR(LIST)},
    {ONE("other", FIELD_TEXT, other), .variants = FOR(WAIT) | FOR(SOURCE)},
    {ONE("token", FIELD_UNSIGNED, token), .variants = FOR(WAIT)},
    {ONE("timeout_ms", FIELD_UNSIGNED, timeout_ms), .variants = FOR(WAIT)},
    {ONE("sealed", FIELD_FLAG, sealed), .variants = FOR(SEAL)},
    {ONE("replace", FIELD_FLAG, replace), .variants = FOR(LOAD)},
    {ONE("temporary", FIELD_FLAG, temporary), .variants = FOR(LOAD)},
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

uint64_t push_bytes(const struct request *push)
{
    uint64_t values = (push->kind == PARITY_SUMS ? 6 : 3) * (uint64_t)push->width * push->height;
    return values * (push->precision == PARITY_FLOAT64 ? sizeof(double) : sizeof(float));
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
