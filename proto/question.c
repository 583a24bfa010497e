#include "proto/question.h"

#include <float.h>
#include <strings.h>

#include "proto/fields.h"

const char *const method_names[NAMES_MAX] = {
    [PARITY_BLOCK] = "block", [PARITY_SEQUENTIAL] = "sequential", [PARITY_REGRESSION] = "regression"};
static const uint32_t methods_since[NAMES_MAX] = {[PARITY_REGRESSION] = 2};

const char *const notation_names[NAMES_MAX] = {
    [NOTATION_SWITCH] = "switch", [NOTATION_WHOLE] = "whole",         [NOTATION_POSITIVE] = "positive",
    [NOTATION_SHARE] = "share",   [NOTATION_TOLERANCE] = "tolerance", [NOTATION_METHOD] = "method",
    [NOTATION_COLOUR] = "colour", [NOTATION_REGION] = "region",       [NOTATION_LAYERS] = "layers",
};

#define STRUCT parity_rect
const struct field rect_fields[] = {
    {ONE("x", FIELD_UNSIGNED, x)},
    {ONE("y", FIELD_UNSIGNED, y)},
    {ONE("width", FIELD_UNSIGNED, width)},
    {ONE("height", FIELD_UNSIGNED, height)},
    {NULL},
};
#undef STRUCT

#define STRUCT struct wire_question
#define KEY(member, type) ONE(#member, type, options.member)
#define OPTION(flag, value, notation, ...)                                                                   \
    .option = &(const struct question_option)                                                                \
    {                                                                                                        \
        flag, value, NOTATION_##notation, __VA_ARGS__                                                        \
    }
#define RANGE(least_, most_) .least = (least_), .most = (most_)
#define BLOCK_METHODS (1u << PARITY_BLOCK)
#define SEQUENTIAL_METHODS (1u << PARITY_SEQUENTIAL | 1u << PARITY_REGRESSION)
#define FOR(kind) .methods = kind##_METHODS
#define ONLY_FOR(kind) FOR(kind), .strict = true
const struct field question_fields[] = {
    {ONE("ref", FIELD_TEXT, ref)},
    {ONE("test", FIELD_TEXT, test)},
    {KEY(mask_width, FIELD_UNSIGNED)},
    {KEY(mask_height, FIELD_UNSIGNED)},
    {KEY(expected_width, FIELD_UNSIGNED), .since = 2},
    {KEY(expected_height, FIELD_UNSIGNED), .since = 2},
    {KEY(expected_channels, FIELD_UNSIGNED), .since = 2},

    {KEY(method, FIELD_NAME), .names = method_names, .names_since = methods_since,
     OPTION("method", "NAME", METHOD, "block, sequential or regression")},
    {FIXED("expected", options.expected), OPTION("expected", "X|R,G,B", COLOUR, "a furnace's true value",
                                                 RANGE(-FLT_MAX, FLT_MAX), .subject = SUBJECT_FURNACE)},
    {KEY(region, FIELD_MAP), .fields = rect_fields,
     OPTION("region", "X,Y,W,H", REGION, "judge only this rectangle")},
    {LIST("layers", FIELD_STRING, options.layers, options.layer_count, PARITY_CHANNELS_MAX), .since = 2,
     OPTION("layer", "NAME", LAYERS, "judge this layer, which must pass; repeat it for more")},
    {KEY(all_layers, FIELD_FLAG), .since = 2,
     OPTION("all-layers", NULL, SWITCH, "let every layer that is a mean of samples fail the verdict")},
    {KEY(allow_nonfinite, FIELD_FLAG),
     OPTION("allow-nonfinite", NULL, SWITCH, "judge a job that had NaN or Inf pushes refused")},

    {KEY(block, FIELD_UNSIGNED),
     OPTION("block", "N", WHOLE, "a block's side", RANGE(1, UINT32_MAX), FOR(BLOCK))},
    {KEY(z, FIELD_REAL),
     OPTION("z", "Z", POSITIVE, "the largest z that passes", RANGE(1e-6, 1e6), FOR(BLOCK))},
    {KEY(max_fail, FIELD_REAL), OPTION("max-fail", "SHARE", SHARE, "of blocks, in a comparison", RANGE(0, 1),
                                       FOR(BLOCK), .subject = SUBJECT_PAIR)},
    {KEY(floor, FIELD_REAL),
     OPTION("floor", "X", SHARE, "the least noise assumed", RANGE(0, 1e6), FOR(BLOCK))},

    {KEY(tolerance, FIELD_REAL), OPTION("tolerance", "SHARE", TOLERANCE, "overall (default 1%; furnace 0.1%)",
                                        RANGE(0, 1), FOR(SEQUENTIAL))},
    {KEY(abs_tolerance, FIELD_REAL), .since = 2,
     OPTION("abs-tolerance", "X", POSITIVE, "the difference allowed however dark the picture is",
            RANGE(0, FLT_MAX), FOR(SEQUENTIAL))},
    {KEY(alpha, FIELD_REAL),
     OPTION("alpha", "SHARE", SHARE, "the false-alarm budget", RANGE(1e-12, 0.5), ONLY_FOR(SEQUENTIAL))},
    {KEY(finest, FIELD_UNSIGNED), OPTION("finest", "N", WHOLE, "the smallest cell a pass covers",
                                         RANGE(8, UINT32_MAX), ONLY_FOR(SEQUENTIAL))},
    {KEY(max_sample, FIELD_REAL), OPTION("max-sample", "X", POSITIVE, "the largest value one sample can have",
                                         RANGE(0, FLT_MAX), ONLY_FOR(SEQUENTIAL))},
    {KEY(independent, FIELD_FLAG),
     OPTION("independent", NULL, SWITCH, "pixels share no randomness", ONLY_FOR(SEQUENTIAL))},
    {KEY(paired, FIELD_FLAG), OPTION("paired", NULL, SWITCH, "both sides used the same seeds",
                                     ONLY_FOR(SEQUENTIAL), .subject = SUBJECT_PAIR)},
    {NULL},
};
#undef STRUCT

_Static_assert(COUNT_OF(question_fields) <= QUESTION_FIELDS_MAX, "raise QUESTION_FIELDS_MAX");

bool option_suits(const struct question_option *option, uint32_t method)
{
    return !option->methods || (option->methods >> method & 1);
}

const char *option_method_name(const struct question_option *option)
{
    return method_names[ffs((int)option->methods) - 1];
}

int question_copy(struct wire_question *copy, const struct wire_question *question, struct error *err)
{
    msgpack_sbuffer packed = {0};
    struct object_pool pool = {0};
    msgpack_object map;
    *copy = (struct wire_question){PARITY_QUESTION_INIT};
    bool failed = codec_pack(&packed, &(struct record){question_fields, question}, 1, err) ||
                  unpack_map(packed.data, packed.size, &pool, &map, err) ||
                  codec_unpack(&map, question_fields, copy, err);
    object_pool_finish(&pool);
    msgpack_sbuffer_destroy(&packed);
    if (!failed)
        return PARITY_OK;
    question_release(copy);
    return err->code;
}

void question_release(struct wire_question *copy)
{
    codec_release(question_fields, copy);
}

uint64_t question_picture_bytes(const parity_question *question)
{
    return sizeof(double) * question->expected_width * question->expected_height *
           question->expected_channels;
}

uint64_t question_bytes(const parity_question *question)
{
    return question_picture_bytes(question) + (uint64_t)question->mask_width * question->mask_height;
}
