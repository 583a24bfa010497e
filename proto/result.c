#include "proto/result.h"

#include "proto/fields.h"
#include "proto/question.h"

const char *const verdict_names[NAMES_MAX] = {
    [PARITY_PASS] = "pass", [PARITY_FAIL] = "fail", [PARITY_UNDECIDED] = "undecided"};

static const char *const noise_names[NAMES_MAX] = {[PARITY_NOISE_MEASURED] = "measured",
                                                   [PARITY_NOISE_GIVEN] = "given",
                                                   [PARITY_NOISE_PER_SAMPLE] = "per_sample",
                                                   [PARITY_NOISE_BORROWED] = "borrowed",
                                                   [PARITY_NOISE_NONE] = "none"};

static const char *const pattern_names[NAMES_MAX] = {[PARITY_PATTERN_FINE] = "fine",
                                                     [PARITY_PATTERN_WIDE] = "wide",
                                                     [PARITY_PATTERN_SHIFT] = "shift",
                                                     [PARITY_PATTERN_BLUR] = "blur"};

static const char *const cause_names[NAMES_MAX] = {[PARITY_CAUSE_GAIN] = "gain",
                                                   [PARITY_CAUSE_SHIFT] = "shift",
                                                   [PARITY_CAUSE_BLUR] = "blur",
                                                   [PARITY_CAUSE_FLIP] = "flip",
                                                   [PARITY_CAUSE_CHANNEL_ORDER] = "channel_order",
                                                   [PARITY_CAUSE_ENCODING] = "encoding",
                                                   [PARITY_CAUSE_CLAMP] = "clamp"};

static const char *const spread_names[NAMES_MAX] = {[PARITY_SPREAD_EVERYWHERE] = "everywhere",
                                                    [PARITY_SPREAD_DIM] = "dim",
                                                    [PARITY_SPREAD_BRIGHT] = "bright",
                                                    [PARITY_SPREAD_EDGES] = "edges",
                                                    [PARITY_SPREAD_ONE_PLACE] = "one_place"};

static const char *const change_names[NAMES_MAX] = {[PARITY_CHANGE_BRIGHTNESS] = "brightness",
                                                    [PARITY_CHANGE_NOISE] = "noise",
                                                    [PARITY_CHANGE_EITHER] = "either"};

/* A member `rect`, as keys of the map around it. */
#define RECT_FIELDS                                                                                          \
    {ONE("x", FIELD_UNSIGNED, rect.x)}, {ONE("y", FIELD_UNSIGNED, rect.y)},                                  \
        {ONE("width", FIELD_UNSIGNED, rect.width)},                                                          \
    {                                                                                                        \
        ONE("height", FIELD_UNSIGNED, rect.height)                                                           \
    }

#define STRUCT parity_layer_result
static const struct field layer_fields[] = {
    {ONE("name", FIELD_TEXT, name)},
    {ONE("verdict", FIELD_NAME, verdict), .names = verdict_names},
    {ONE("required", FIELD_FLAG, required)},
    {ONE("channels", FIELD_UNSIGNED, channels)},
    {ONE("channel", FIELD_UNSIGNED, channel)},
    {ONE("channel_name", FIELD_TEXT, channel_name)},
    {ONE("absolute", FIELD_FLAG, absolute)},
    {ONE("ref", FIELD_REAL, ref_mean)},
    {ONE("test", FIELD_REAL, test_mean)},
    {ONE("difference", FIELD_REAL, difference)},
    {ONE("lower", FIELD_REAL, lower)},
    {ONE("upper", FIELD_REAL, upper)},
    {ONE("clarity", FIELD_REAL, clarity)},
    {ONE("excess", FIELD_REAL, excess)},
    {ONE("where", FIELD_MAP, where), .fields = rect_fields},
    {NULL},
};
#undef STRUCT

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
    RECT_FIELDS,
    {ONE("difference", FIELD_REAL, difference)},
    {ONE("channel", FIELD_UNSIGNED, channel)},
    {ONE("cell", FIELD_UNSIGNED, cell)},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_pattern
static const struct field pattern_fields[] = {
    {ONE("kind", FIELD_NAME, kind), .names = pattern_names},
    {ONE("where", FIELD_MAP, where), .fields = rect_fields},
    {ONE("clarity", FIELD_REAL, clarity)},
    {ONE("size", FIELD_REAL, size)},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_cause
static const struct field cause_fields[] = {
    {ONE("kind", FIELD_NAME, kind), .names = cause_names},
    {ONE("explains", FIELD_REAL, explains)},
    {FIXED("factor", factor), .if_known = true},
    {ONE("x", FIELD_REAL, x), .if_known = true},
    {ONE("y", FIELD_REAL, y), .if_known = true},
    {ONE("sigma", FIELD_REAL, sigma), .if_known = true},
    {ONE("loss", FIELD_REAL, loss), .if_known = true},
    {ONE("level", FIELD_REAL, level), .if_known = true},
    {ONE("form", FIELD_TEXT, form), .if_known = true},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_blocker
static const struct field blocker_fields[] = {
    RECT_FIELDS,
    {ONE("cell", FIELD_UNSIGNED, cell)},
    {ONE("channel", FIELD_UNSIGNED, channel)},
    {ONE("bound", FIELD_REAL, bound)},
    {ONE("tolerance", FIELD_REAL, tolerance)},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_line
static const struct field line_fields[] = {
    {ONE("label", FIELD_TEXT, label)},
    {ONE("text", FIELD_TEXT, text)},
    {NULL},
};
#undef STRUCT

#define STRUCT parity_result
#define BLOCK 1u
#define SEQUENTIAL 2u
#define FURNACE 4u
#define LAYERED 8u
#define FAILED 16u
#define UNDECIDED 32u
static const struct field region_overall_fields[] = {
    {ONE("overall", FIELD_REAL, region_overall[0])},
    {ONE("delta", FIELD_REAL, region_delta[0])},
    {NULL},
};
static const struct field scale_delta_fields[] = {
    {ONE("delta", FIELD_REAL, scale_delta[0])},
    {NULL},
};
static const struct field noise_fields[] = {
    {ONE("ref", FIELD_NAME, ref_noise), .names = noise_names},
    {ONE("test", FIELD_NAME, test_noise), .names = noise_names},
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
    {ONE("both_sides", FIELD_FLAG, work_on_both)},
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
static const struct field spread_fields[] = {
    {ONE("kind", FIELD_NAME, spread), .names = spread_names},
    {ONE("share", FIELD_REAL, spread_share)},
    {NULL},
};
static const struct field sequential_fields[] = {
    {ONE("verdict", FIELD_NAME, sequential_verdict), .names = verdict_names},
    {ONE("summary", FIELD_TEXT, sequential_summary)},
    {NULL},
};
static const struct field result_fields[] = {
    {ONE("verdict", FIELD_NAME, verdict), .names = verdict_names},
    {ONE("summary", FIELD_TEXT, summary)},
    {ARRAY("lines", FIELD_MAP, lines), COUNTED_BY(line_count), .fields = line_fields},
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
    {ONE("absolute", FIELD_FLAG, absolute)},
    {GROUP("noise", noise_fields)},
    {ONE("layer", FIELD_TEXT, layer), .variants = LAYERED},
    {ONE("first_channel", FIELD_UNSIGNED, first_channel), .variants = LAYERED},
    {ARRAY("channel_names", FIELD_TEXT, channel_names), COUNTED_BY(channel_count), .variants = LAYERED},
    {ARRAY("layers", FIELD_MAP, layers), COUNTED_BY(layer_count), .fields = layer_fields,
     .variants = LAYERED},
    {GROUP("visible", visible_fields)},
    {ONE("block", FIELD_UNSIGNED, block), .variants = BLOCK},
    {ONE("blocks", FIELD_UNSIGNED, blocks), .variants = BLOCK},
    {ONE("failed", FIELD_UNSIGNED, failed), .variants = BLOCK},
    {ONE("allowed", FIELD_UNSIGNED, allowed), .variants = BLOCK},
    {GROUP("worst", worst_fields), .variants = BLOCK},
    {GROUP("sequential", sequential_fields), PRESENT_IF(has_sequential)},
    {ONE("tolerance", FIELD_REAL, tolerance), .variants = SEQUENTIAL},
    {ONE("paired", FIELD_FLAG, paired), .variants = SEQUENTIAL},
    {ONE("pairs", FIELD_UNSIGNED, pairs), .variants = SEQUENTIAL},
    {ARRAY("scales", FIELD_MAP, scales), COUNTED_BY(scale_count), .fields = scale_fields,
     .beside = scale_delta_fields, .variants = SEQUENTIAL},
    {GROUP("work", work_fields), .variants = SEQUENTIAL},
    {ARRAY("regions", FIELD_MAP, regions), COUNTED_BY(region_count), .fields = region_fields,
     .beside = region_overall_fields},
    {ONE("regions_omitted", FIELD_UNSIGNED, regions_omitted)},
    {ONE("pattern", FIELD_MAP, pattern), PRESENT_IF(pattern.kind), .fields = pattern_fields},
    {ARRAY("causes", FIELD_MAP, causes), COUNTED_BY(cause_count), .fields = cause_fields, .variants = FAILED},
    {GROUP("spread", spread_fields), PRESENT_IF(spread)},
    {ONE("change", FIELD_NAME, change), PRESENT_IF(change), .names = change_names},
    {ONE("noise_ratio", FIELD_REAL, noise_ratio), .if_known = true, .variants = SEQUENTIAL},
    {ONE("efficiency", FIELD_REAL, efficiency)},
    {ONE("efficiency_lower", FIELD_REAL, efficiency_lower)},
    {ONE("efficiency_upper", FIELD_REAL, efficiency_upper)},
    {ONE("efficiency_summary", FIELD_TEXT, efficiency_summary), .if_known = true},
    {ONE("sample_noise", FIELD_REAL, sample_noise)},
    {ONE("sample_noise_lower", FIELD_REAL, sample_noise_lower)},
    {ONE("sample_noise_upper", FIELD_REAL, sample_noise_upper)},
    {ONE("typical", FIELD_FLAG, typical), .variants = SEQUENTIAL},
    {ONE("blocker", FIELD_MAP, blocker), PRESENT_IF(blocker.cell), .fields = blocker_fields,
     .variants = UNDECIDED},
    {ONE("passing_tolerance", FIELD_REAL, passing_tolerance), .variants = UNDECIDED},
    {ONE("passing_finest", FIELD_UNSIGNED, passing_finest), .variants = UNDECIDED},
    {ARRAY("warnings", FIELD_TEXT, warnings), COUNTED_BY(warning_count)},
    {ARRAY("warning_codes", FIELD_TEXT, warning_codes), COUNTED_BY(warning_count)},
    {NULL},
};
#undef STRUCT

struct record result_record(const parity_result *result)
{
    unsigned variant = (result->method == PARITY_BLOCK ? BLOCK : SEQUENTIAL) |
                       (result->furnace ? FURNACE : 0) | (result->layer_count ? LAYERED : 0) |
                       (result->verdict == PARITY_FAIL ? FAILED : 0) |
                       (result->verdict == PARITY_UNDECIDED ? UNDECIDED : 0);
    return (struct record){result_fields, result, variant};
}
