#include "proto/messages.h"

#include "base/util.h"

/* Each table defines STRUCT as the struct that it describes. */
#define MEMBER(member) (((STRUCT *)0)->member)
#define ONE(key_, type_, member)                                                                             \
    .key = (key_), .type = (type_), .offset = offsetof(STRUCT, member), .size = sizeof MEMBER(member)
#define ARRAY(key_, type_, member)                                                                           \
    .key = (key_), .type = (type_), .offset = offsetof(STRUCT, member), .size = sizeof MEMBER(member)[0],    \
    .capacity = COUNT_OF(MEMBER(member))
#define FIXED(key_, member) ARRAY(key_, FIELD_REAL, member), .shape = SHAPE_FIXED
#define COUNTED_BY(member) .shape = SHAPE_COUNTED, .count_offset = offsetof(STRUCT, member)
#define PRESENT_IF(member) .shape = SHAPE_OPTIONAL, .count_offset = offsetof(STRUCT, member)
/* A map made of further members of the same struct. */
#define GROUP(key_, fields_) .key = (key_), .type = FIELD_MAP, .fields = (fields_)
#define FOR(op) (1u << OP_##op)

static const char *const operations[NAMES_MAX] = {
    [OP_HELLO] = "hello", [OP_BUFFER] = "buffer", [OP_PUSH] = "push",           [OP_SOURCE] = "source",
    [OP_FLUSH] = "flush", [OP_STATUS] = "status", [OP_LIST] = "list",           [OP_WAIT] = "wait",
    [OP_ASK] = "ask",     [OP_SAVE] = "save",     [OP_PICTURE] = "picture",     [OP_LOAD] = "load",
    [OP_SEAL] = "seal",   [OP_DROP] = "drop",     [OP_DASHBOARD] = "dashboard",
};
static const char *const kinds[NAMES_MAX] = {[PARITY_BATCHES] = "batch", [PARITY_SUMS] = "sums"};
static const char *const precisions[NAMES_MAX] = {[PARITY_FLOAT32] = "f32", [PARITY_FLOAT64] = "f64"};
static const char *const methods[NAMES_MAX] = {[PARITY_BLOCK] = "block", [PARITY_SEQUENTIAL] = "sequential"};
static const char *const verdicts[NAMES_MAX] = {
    [PARITY_PASS] = "pass", [PARITY_FAIL] = "fail", [PARITY_UNDECIDED] = "undecided"};

#define STRUCT parity_rect
static const struct field rect_fields[] = {
    {ONE("x", FIELD_UNSIGNED, x)},
    {ONE("y", FIELD_UNSIGNED, y)},
    {ONE("width", FIELD_UNSIGNED, width)},
    {ONE("height", FIELD_UNSIGNED, height)},
    {NULL},
};
#undef STRUCT

#define STRUCT struct wire_question
static const struct field question_fields[] = {
    {ONE("ref", FIELD_TEXT, ref)},
    {ONE("test", FIELD_TEXT, test)},
    {FIXED("expected", options.expected)},
    {ONE("method", FIELD_NAME, options.method), .names = methods},
    {ONE("allow_nonfinite", FIELD_FLAG, options.allow_nonfinite)},
    {ONE("block", FIELD_UNSIGNED, options.block)},
    {ONE("z", FIELD_REAL, options.z)},
    {ONE("max_fail", FIELD_REAL, options.max_fail)},
    {ONE("floor", FIELD_REAL, options.floor)},
    {ONE("tolerance", FIELD_REAL, options.tolerance)},
    {ONE("alpha", FIELD_REAL, options.alpha)},
    {ONE("finest", FIELD_UNSIGNED, options.finest)},
    {ONE("max_sample", FIELD_REAL, options.max_sample)},
    {ONE("independent", FIELD_FLAG, options.independent)},
    {ONE("paired", FIELD_FLAG, options.paired)},
    {ONE("region", FIELD_MAP, options.region), .fields = rect_fields},
    {ONE("mask_width", FIELD_UNSIGNED, options.mask_width)},
    {ONE("mask_height", FIELD_UNSIGNED, options.mask_height)},
    {NULL},
};
#undef STRUCT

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
    {ONE("verdict", FIELD_NAME, answer.verdict), .names = verdicts},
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

#define STRUCT parity_scale
static const struct field scale_fields[] = {
    {ONE("cell", FIELD_UNSIGNED, cell)},
    {ONE("differ", FIELD_UNSIGNED, differ)},
    {ONE("bound", FIELD_REAL, bound)},
    {ONE("tolerance", FIELD_REAL, tolerance)},
    {ONE("visible", FIELD_REAL, visible)},
    {ONE("excess", FIELD_REAL, excess)},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_region
static const struct field region_fields[] = {
    {ONE("x", FIELD_UNSIGNED, rect.x)},          {ONE("y", FIELD_UNSIGNED, rect.y)},
    {ONE("width", FIELD_UNSIGNED, rect.width)},  {ONE("height", FIELD_UNSIGNED, rect.height)},
    {ONE("difference", FIELD_REAL, difference)}, {ONE("channel", FIELD_UNSIGNED, channel)},
    {ONE("cell", FIELD_UNSIGNED, cell)},         {NULL},
};
#undef STRUCT

#define STRUCT parity_result
#define BLOCK 1u
#define SEQUENTIAL 2u
#define FURNACE 4u
static const struct field region_overall_fields[] = {
    {ONE("overall", FIELD_REAL, region_overall[0])},
    {NULL},
};
static const struct field worst_fields[] = {
    {ONE("z", FIELD_REAL, worst_z)},
    {ONE("bx", FIELD_SIGNED, worst_bx)},
    {ONE("by", FIELD_SIGNED, worst_by)},
    {ONE("channel", FIELD_SIGNED, worst_channel)},
    {NULL},
};
static const struct field image_fields[] = {
    {FIXED("ref", ref_mean)},
    {FIXED("test", test_mean)},
    {ONE("z", FIELD_REAL, image_z), .variants = BLOCK},
    {NULL},
};
static const struct field difference_fields[] = {
    {FIXED("relative", difference)},
    {FIXED("lower", lower)},
    {FIXED("upper", upper)},
    {NULL},
};
static const struct field visible_fields[] = {
    {ONE("image", FIELD_REAL, visible_image)},
    {ONE("block", FIELD_REAL, visible_block)},
    {NULL},
};
static const struct field work_fields[] = {
    {ONE("factor", FIELD_REAL, work_factor)},
    {ONE("batches", FIELD_REAL, batches_needed)},
    {ONE("seconds", FIELD_REAL, seconds_needed)},
    {NULL},
};
static const struct field batch_fields[] = {
    {ONE("ref", FIELD_UNSIGNED, ref_batches)},
    {ONE("test", FIELD_UNSIGNED, test_batches)},
    {NULL},
};
static const struct field sample_fields[] = {
    {ONE("ref", FIELD_UNSIGNED, ref_samples)},
    {ONE("test", FIELD_UNSIGNED, test_samples)},
    {NULL},
};
static const struct field result_fields[] = {
    {ONE("verdict", FIELD_NAME, verdict), .names = verdicts},
    {ONE("summary", FIELD_TEXT, summary)},
    {ONE("method", FIELD_NAME, method), .names = methods},
    {ONE("furnace", FIELD_FLAG, furnace)},
    {ONE("width", FIELD_UNSIGNED, width)},
    {ONE("height", FIELD_UNSIGNED, height)},
    {ONE("pixels", FIELD_UNSIGNED, pixels)},
    {GROUP("batches", batch_fields)},
    {GROUP("samples", sample_fields)},
    {FIXED("mean", test_mean), .variants = FURNACE},
    {GROUP("image", image_fields)},
    {GROUP("difference", difference_fields)},
    {GROUP("visible", visible_fields)},
    {ONE("block", FIELD_UNSIGNED, block), .variants = BLOCK},
    {ONE("blocks", FIELD_UNSIGNED, blocks), .variants = BLOCK},
    {ONE("failed", FIELD_UNSIGNED, failed), .variants = BLOCK},
    {ONE("allowed", FIELD_UNSIGNED, allowed), .variants = BLOCK},
    {GROUP("worst", worst_fields), .variants = BLOCK},
    {ONE("tolerance", FIELD_REAL, tolerance), .variants = SEQUENTIAL},
    {ONE("paired", FIELD_FLAG, paired), .variants = SEQUENTIAL},
    {ONE("pairs", FIELD_UNSIGNED, pairs), .variants = SEQUENTIAL},
    {ARRAY("scales", FIELD_MAP, scales), COUNTED_BY(scale_count), .fields = scale_fields,
     .variants = SEQUENTIAL},
    {GROUP("work", work_fields), .variants = SEQUENTIAL},
    {ARRAY("regions", FIELD_MAP, regions), COUNTED_BY(region_count), .fields = region_fields,
     .beside = region_overall_fields},
    {ONE("regions_omitted", FIELD_UNSIGNED, regions_omitted)},
    {ARRAY("warnings", FIELD_TEXT, warnings), COUNTED_BY(warning_count)},
    {ARRAY("warning_codes", FIELD_TEXT, warning_codes), COUNTED_BY(warning_count)},
    {NULL},
};
#undef STRUCT

struct record result_record(const parity_result *result)
{
    unsigned variant =
        (result->method == PARITY_BLOCK ? BLOCK : SEQUENTIAL) | (result->furnace ? FURNACE : 0);
    return (struct record){result_fields, result, variant};
}
