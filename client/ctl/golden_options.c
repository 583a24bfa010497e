#include "client/ctl/golden_options.h"

#include <strings.h>

#include "base/stated_limits.h"

static int option_tier(const char *text, void *target, struct error *err)
{
    for (enum golden_tier tier = 0; tier < TIER_COUNT; tier++) {
        if (strcasecmp(text, golden_tier_name(tier)) == 0) {
            *(enum golden_tier *)target = tier;
            return PARITY_OK;
        }
    }
    return error_set(err, PARITY_EINVAL, "expected family, lockdown or exact, or none, not '%s'", text);
}

/* Never loosens the exact tier. */
static int option_bit_identical(const char *text, void *target, struct error *err)
{
    enum golden_tier *tier = target;
    bool wanted = false;
    int code = option_bool(text, &wanted, err);
    if (wanted && *tier != TIER_EXACT)
        *tier = TIER_LOCKDOWN;
    return code;
}

static int real_within(const char *text, double *value, double least, double most, const char *wanted,
                       struct error *err)
{
    if (option_real(text, value, err) || *value < least || *value > most)
        return error_set(err, PARITY_EINVAL, "expected %s, not '%s'", wanted, text);
    return PARITY_OK;
}

static int option_ssim(const char *text, void *target, struct error *err)
{
    return real_within(text, target, -1, 1, "a number from -1 to 1, such as 0.998", err);
}

static int option_steps(const char *text, void *target, struct error *err)
{
    return real_within(text, target, 0, INFINITY, "a number of 8-bit steps, 0 or more", err);
}

static int option_error(const char *text, void *target, struct error *err)
{
    return real_within(text, target, 0, INFINITY, "a number, 0 or more, such as 0.004", err);
}

static int option_flip(const char *text, void *target, struct error *err)
{
    return real_within(text, target, 0, 1, "a mean FLIP from 0 to 1, such as 0.05", err);
}

static int option_ppd(const char *text, void *target, struct error *err)
{
    if (real_within(text, target, LIMIT_LEAST_PPD, LIMIT_MOST_PPD, "", err))
        return error_set(err, PARITY_EINVAL, "expected %d to %d pixels a degree, such as 67, not '%s'",
                         LIMIT_LEAST_PPD, LIMIT_MOST_PPD, text);
    return PARITY_OK;
}

/* No relative error is above 2, so "5", meant as a percentage, would pass anything. */
static int option_relative(const char *text, void *target, struct error *err)
{
    if (option_share(text, target, err) || *(double *)target >= 2)
        return error_set(err, PARITY_EINVAL, "expected a share below 2, such as 0.001 or 0.1%%, not '%s'",
                         text);
    return PARITY_OK;
}

static int option_pixels(const char *text, void *target, struct error *err)
{
    uint32_t count = 0;
    int code = option_u32(text, &count, err);
    *(double *)target = count;
    return code;
}

static int option_allowance(const char *text, void *target, struct error *err)
{
    struct golden_settings *settings = target;
    double *limit = &settings->limits[MEASURE_OUTLIERS];
    settings->outliers_are_a_share = strchr(text, '%') != NULL;
    if (settings->outliers_are_a_share ? option_share(text, limit, err) || *limit > 1
                                       : option_pixels(text, limit, err))
        return error_set(
            err, PARITY_EINVAL,
            "expected a count of pixels such as 3, or a share up to 100%% such as 0.02%%, not '%s'", text);
    return PARITY_OK;
}

const struct cli_option *golden_options_for(struct golden_request *request, struct arena *arena)
{
    *request = (struct golden_request){golden_defaults()};
    struct golden_settings *settings = &request->settings;
    double *limits = settings->limits;
    struct layer_list *layers = arena_allocate(arena, sizeof *layers);
    layers->names = &request->layers.names;
    layers->count = &request->layers.count;
    const struct cli_option table[] = {
        {"tier", "TIER", option_tier, &settings->tier, "family (the default), lockdown, exact or none"},
        {"bit-identical", NULL, option_bit_identical, &settings->tier, "the lockdown tier"},
        {"min-ssim", "X", option_ssim, &limits[MEASURE_SSIM], "SSIM must be at least X"},
        {"max-delta-e", "X", option_positive, &limits[MEASURE_DELTA_E],
         "every pixel's delta E must be below X"},
        {"max-diff", "STEPS", option_steps, &limits[MEASURE_DIFF],
         "the most that a channel may differ, in 8-bit steps"},
        {"max-alpha-diff", "STEPS", option_steps, &limits[MEASURE_ALPHA_DIFF],
         "the same for alpha alone (default: 0.5)"},
        {"max-flip", "MEAN", option_flip, &limits[MEASURE_FLIP], "the mean FLIP error must be at most this"},
        {"ppd", "X", option_ppd, &settings->ppd, "FLIP's pixels for each degree of the view (default: 67)"},
        {"max-abs-error", "X", option_error, &limits[MEASURE_ABS_ERROR],
         "the most that a value may differ, with white at 1"},
        {"max-rel-error", "SHARE", option_relative, &limits[MEASURE_REL_ERROR],
         "the same, relative to its size; with both, either will do"},
        {"allow-pixels", "N|N%", option_allowance, settings,
         "forgive this many pixels that break the limits"},
        {"hard-delta-e", "X", option_positive, &limits[MEASURE_HARD_DELTA_E],
         "every pixel's delta E must be below X, forgiven or not"},
        {"hard-diff", "STEPS", option_steps, &limits[MEASURE_HARD_DIFF], "the same for 8-bit steps"},
        {"hard-abs-error", "X", option_error, &limits[MEASURE_HARD_ABS_ERROR],
         "the same for a value's error"},
        {"allow-failures", "N", option_pixels, &settings->waived_outliers,
         "if at most N pixels break the limits, forgive them, and drop the hard limits"},
        {"region", "X,Y,W,H", option_region, &request->region, "judge only this rectangle"},
        {"mask", "FILE", option_text, &request->mask_path, "judge only where this picture is white"},
        {"layer", "NAME", option_layer, layers, "judge this layer of EXR files; may be repeated"},
        {"all-layers", NULL, option_bool, &request->layers.all, "judge every layer"},
        {NULL},
    };
    return arena_copy(arena, table, sizeof table);
}
