#include "proto/result.h"

#include "proto/fields.h"
#include "proto/question.h"

const char *const verdict_names[NAMES_MAX] = {
    [PARITY_PASS] = "pass", [PARITY_FAIL] = "fail", [PARITY_UNDECIDED] = "undecided"};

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
    {ONE("verdict", FIELD_NAME, verdict), .names = verdict_names},
    {ONE("summary", FIELD_TEXT, summary)},
    {ONE("method", FIELD_NAME, method), .names = method_names},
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
