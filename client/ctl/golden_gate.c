#include "client/ctl/golden_gate.h"

#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/util.h"
#include "client/ctl/alike.h"
#include "image/diff_panels.h"
#include "image/srgb.h"
#include "report/golden.h"

static int option_tier(const char *text, void *target, struct error *err)
{
    for (enum golden_tier tier = 0; tier < TIER_COUNT; tier++) {
        if (strcasecmp(text, golden_tier_name(tier)) == 0) {
            *(enum golden_tier *)target = tier;
            return PARITY_OK;
        }
    }
    return error_set(err, PARITY_EINVAL, "expected family, lockdown or exact, not '%s'", text);
}

/* Never loosens the exact tier. */
static int option_bit_identical(const char *text, void *target, struct error *err)
{
    enum golden_tier *tier = target;
    bool wanted = false;
    int code = option_bool(text, &wanted, err);
    if (wanted && *tier == TIER_FAMILY)
        *tier = TIER_LOCKDOWN;
    return code;
}

static int option_ssim(const char *text, void *target, struct error *err)
{
    if (option_real(text, target, err) || fabs(*(double *)target) > 1)
        return error_set(err, PARITY_EINVAL, "expected a number from -1 to 1, such as 0.998, not '%s'", text);
    return PARITY_OK;
}

static int option_steps(const char *text, void *target, struct error *err)
{
    if (option_real(text, target, err) || *(double *)target < 0)
        return error_set(err, PARITY_EINVAL, "expected a number of 8-bit steps, 0 or more, not '%s'", text);
    return PARITY_OK;
}

struct golden_options golden_options_for(struct golden_settings *settings)
{
    double *limits = settings->limits;
    return (struct golden_options){{
        {"tier", "TIER", option_tier, &settings->tier, "family (the default), lockdown or exact"},
        {"bit-identical", NULL, option_bit_identical, &settings->tier, "the lockdown tier"},
        {"min-ssim", "X", option_ssim, &limits[MEASURE_SSIM], "SSIM must be at least X"},
        {"max-delta-e", "X", option_positive, &limits[MEASURE_DELTA_E],
         "every pixel's delta E must be below X"},
        {"max-diff", "STEPS", option_steps, &limits[MEASURE_DIFF],
         "the most that a channel may differ, in 8-bit steps"},
        {"max-alpha-diff", "STEPS", option_steps, &limits[MEASURE_ALPHA_DIFF],
         "the same for alpha alone (default: 0.5)"},
        {"layer", "NAME", option_text, &settings->layer, "the layer to read from EXR files"},
        {NULL},
    }};
}

struct side {
    const char *path;
    const struct golden_settings *settings;
    struct raster raster;
    struct error err;
};

/* The metrics encode floats for display, so those that are encoded already are taken as sRGB, as a PNG is. */
static void undo_encoding(struct raster *raster)
{
    float *samples = raster->samples;
    for (size_t i = 0; i < raster_bytes(raster) / sizeof *samples; i++)
        if (i % raster->channels < 3)
            samples[i] = (float)linear_from_srgb(samples[i]);
}

static void read_side(void *sides, size_t index)
{
    struct side *side = (struct side *)sides + index;
    side->err.code = raster_read(side->path, side->settings->layer, &side->raster, &side->err);
    /* Decoding could round two values into one, which the exact tier must tell apart. */
    if (!side->err.code && side->raster.metadata.colour.kind == COLOUR_ENCODED &&
        side->settings->tier != TIER_EXACT)
        undo_encoding(&side->raster);
}

static bool is_same_file(const char *path, const char *other_path)
{
    struct stat file, other;
    return stat(path, &file) == 0 && stat(other_path, &other) == 0 && file.st_dev == other.st_dev &&
           file.st_ino == other.st_ino;
}

/* A PNG's curve is taken on trust. */
static int check_colour(const struct raster *expected, const struct raster *actual, struct error *err)
{
    if (expected->type != SAMPLE_FLOAT || actual->type != SAMPLE_FLOAT)
        return PARITY_OK;
    return check_same_space("the expected picture", &expected->metadata, "the actual one", &actual->metadata,
                            err);
}

static int write_diff(const struct side sides[2], const uint8_t *steps, const char *path,
                      struct golden_result *result, struct error *err)
{
    const struct golden_metrics *metrics = &result->metrics;
    struct pixel_place focus = metrics->nonfinite_actual.count     ? metrics->nonfinite_actual.first
                               : metrics->nonfinite_expected.count ? metrics->nonfinite_expected.first
                                                                   : metrics->worst;
    char summary[GOLDEN_SUMMARY_BYTES];
    golden_summarise(result, summary);
    struct diff_panels panels = {&sides[0].raster, &sides[1].raster, steps, focus.x, focus.y, summary};
    if (diff_panels_write(path, &panels, err))
        return error_prefix(err, "the comparison failed, with %s, and its diff picture is lost", summary);
    result->diff_path = path;
    return PARITY_OK;
}

static int compare_sides(const struct side sides[2], const struct golden_settings *settings,
                         const char *diff_path, struct thread_pool *pool, struct golden_result *result,
                         struct error *err)
{
    const struct raster *expected = &sides[0].raster, *actual = &sides[1].raster;
    struct golden_metrics metrics;
    uint8_t *steps = diff_path ? calloc(expected->width, expected->height) : NULL;
    if (diff_path && !steps)
        return error_no_memory(err);
    int code = PARITY_OK;
    if (check_colour(expected, actual, err) ||
        golden_measure(expected, actual, pool, widest_vectors(), &metrics, steps, err)) {
        code = error_prefix(err, "cannot compare %s with %s", sides[0].path, sides[1].path);
        /* Pictures that cannot be compared can still be looked at. */
        struct diff_panels panels = {expected, actual, .caption = "the pictures cannot be compared"};
        if (diff_path && code == PARITY_EMISMATCH &&
            !diff_panels_write(diff_path, &panels, &(struct error){0}))
            result->diff_path = diff_path;
    } else {
        *result = golden_judge(&metrics, settings);
        for (size_t i = 0; i < COUNT_OF(result->inputs); i++) {
            result->paths[i] = sides[i].path;
            result->inputs[i] = sides[i].raster.metadata;
        }
        if (result->verdict != PARITY_PASS && diff_path)
            code = write_diff(sides, steps, diff_path, result, err);
    }
    free(steps);
    return code;
}

int golden_compare_files(const char *expected_path, const char *actual_path,
                         const struct golden_settings *settings, const char *diff_path,
                         struct golden_result *result, struct error *err)
{
    result->diff_path = NULL;
    for (enum golden_measure measure = 0; settings->tier == TIER_EXACT && measure < MEASURE_COUNT; measure++)
        if (!isnan(settings->limits[measure]))
            return error_set(err, PARITY_EINVAL,
                             "the exact tier has no thresholds; use family or lockdown to set one");
    if (diff_path && (is_same_file(diff_path, expected_path) || is_same_file(diff_path, actual_path)))
        return error_set(err, PARITY_EINVAL, "the diff picture would overwrite %s; give it another name",
                         diff_path);

    struct side sides[2] = {{expected_path, settings}, {actual_path, settings}};
    struct thread_pool *pool = thread_pool_create(available_cpus());
    parallel_for(pool, COUNT_OF(sides), read_side, sides);
    *err = sides[0].err.code ? sides[0].err : sides[1].err;
    int code = err->code ? err->code : compare_sides(sides, settings, diff_path, pool, result, err);
    thread_pool_destroy(pool);
    raster_finish(&sides[0].raster);
    raster_finish(&sides[1].raster);
    return code;
}
