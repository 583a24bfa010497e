#include "proto/question.h"

#include "proto/fields.h"

const char *const method_names[NAMES_MAX] = {[PARITY_BLOCK] = "block", [PARITY_SEQUENTIAL] = "sequential"};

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
const struct field question_fields[] = {
    {ONE("ref", FIELD_TEXT, ref)},
    {ONE("test", FIELD_TEXT, test)},
    {FIXED("expected", options.expected)},
    {ONE("method", FIELD_NAME, options.method), .names = method_names},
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
