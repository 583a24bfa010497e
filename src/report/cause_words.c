#include "report/cause_words.h"

#include <math.h>

#include "report/differences.h"
#include "stats/result.h"

#define SAME_FACTOR 0.2 /* factors whose distances from 1 differ by less than this share are said as one */

static bool has_form(const parity_cause *cause, const char *start)
{
    return strncmp(cause->form, start, strlen(start)) == 0;
}

static bool is_black(const parity_cause *cause)
{
    return cause->factor[0] == 0 && cause->factor[1] == 0 && cause->factor[2] == 0;
}

/* Enough for two digits of the largest distance from 1, such as 1.0031: no factor is known better. */
static int factor_digits(const double factor[3])
{
    int digits = 3;
    double distance = MAX(fabs(factor[0] - 1), MAX(fabs(factor[1] - 1), fabs(factor[2] - 1)));
    for (; distance < 0.095 && digits < 6; distance *= 10)
        digits++;
    return digits;
}

static void say_gain(struct sentence out, const parity_result *result, const parity_cause *cause)
{
    const double *factor = cause->factor;
    double mean = (factor[0] + factor[1] + factor[2]) / 3, apart = 0;
    int digits = factor_digits(factor);
    if (is_black(cause)) {
        say(out, "the test is black");
        return;
    }
    for (size_t c = 0; c < 3; c++)
        apart = MAX(apart, fabs(factor[c] - mean));
    say(out, "the test is the %s times ", result->furnace ? "expected value" : "reference");
    if (cause->form[0])
        say(out, "%s (measured: %s)", cause->form, number(mean, digits).text);
    else if (apart <= SAME_FACTOR / 2 * MIN(fabs(mean - 1), 0.1))
        say(out, "%s", number(mean, digits).text);
    else
        for (uint32_t c = 0; c < channel_count(result); c++)
            say(out, "%s%s in %s", c ? ", " : "", number(factor[c], digits).text, channel_name(result, c));
}

static void say_shift(struct sentence out, const parity_cause *cause)
{
    double least = MIN(0.1 * MAX(fabs(cause->x), fabs(cause->y)), 0.1);
    bool across = fabs(cause->x) >= least, down = fabs(cause->y) >= least;
    say(out, "the test is shifted");
    if (across)
        say(out, " %s px %s", number(fabs(cause->x), 2).text, cause->x > 0 ? "right" : "left");
    if (down)
        say(out, "%s %s px %s", across ? " and" : "", number(fabs(cause->y), 2).text,
            cause->y > 0 ? "down" : "up");
}

static void say_order(struct sentence out, const parity_result *result, const parity_cause *cause)
{
    say(out, "the test has its channels in the order");
    for (uint32_t c = 0; c < channel_count(result); c++)
        say(out, "%s %s", c ? "," : "",
            channel_name(result, (cause->form[c] != 'R') + (cause->form[c] == 'B')));
}

void say_cause(struct sentence out, const parity_result *result, const parity_cause *cause)
{
    switch ((parity_cause_kind)cause->kind) {
    case PARITY_CAUSE_GAIN:
        say_gain(out, result, cause);
        break;
    case PARITY_CAUSE_SHIFT:
        say_shift(out, cause);
        break;
    case PARITY_CAUSE_BLUR:
        say(out, "the test is %s a blur of %s px", cause->sigma > 0 ? "softer, by" : "sharper, as if rid of",
            number(fabs(cause->sigma), 2).text);
        break;
    case PARITY_CAUSE_FLIP:
        say(out, "the test is flipped %s",
            has_form(cause, "vertical")     ? "upside down"
            : has_form(cause, "horizontal") ? "left to right"
                                            : "both ways, as by half a turn");
        break;
    case PARITY_CAUSE_CHANNEL_ORDER:
        say_order(out, result, cause);
        break;
    case PARITY_CAUSE_ENCODING:
        say(out, "the test has one %s encoding %s than the reference",
            has_form(cause, "srgb") ? "sRGB" : "gamma 2.2", strstr(cause->form, "encoded") ? "more" : "less");
        break;
    case PARITY_CAUSE_CLAMP:
        say(out, "the %s's bright %s are clamped", cause->loss < 0 ? "reference" : "test",
            has_form(cause, "pixels") ? "pixels" : "samples");
        if (!isnan(cause->level))
            say(out, " at %s", number(cause->level, 3).text);
        say(out, ", losing %s of the light", percent(fabs(cause->loss)).text);
        break;
    }
}

static const char *const cause_advice[] = {
    [PARITY_CAUSE_GAIN] = "check the lights' power, the exposure, and what the film divides its samples by",
    [PARITY_CAUSE_SHIFT] = "check the pixel's centre (0 or 0.5), the samples' offsets and the crop window",
    [PARITY_CAUSE_BLUR] = "check the pixel filter's kind and radius, the lens's aperture, and any denoiser",
    [PARITY_CAUSE_FLIP] =
        "check the order in which rows are written, and the camera's up vector and handedness",
    [PARITY_CAUSE_CHANNEL_ORDER] = "check the buffer's layout where it is read back or written (RGB or BGR)",
    [PARITY_CAUSE_ENCODING] = "write linear values on both sides, before any view transform or gamma",
    [PARITY_CAUSE_CLAMP] =
        "switch off clamps, firefly filters and tone mapping, and write floats that can exceed 1",
};

static const struct {
    const char *place, *advice;
} spreads[] = {
    [PARITY_SPREAD_EVERYWHERE] = {"all over the picture",
                                  "check what all paths share: their depth, roulette, MIS weights and pdfs"},
    [PARITY_SPREAD_DIM] = {"in the dim parts",
                           "check indirect light: the paths' depth, roulette and shadow rays"},
    [PARITY_SPREAD_BRIGHT] = {"in the bright parts", "check emitters, highlights, caustics and tone mapping"},
    [PARITY_SPREAD_EDGES] = {"at edges and in fine detail",
                             "check the pixel filter, the camera, and how textures are looked up"},
    [PARITY_SPREAD_ONE_PLACE] = {"in one place", "check the object, material or light that is seen there"},
};

/* A later daemon may know more kinds. */
static bool has_cause(const parity_result *result, uint32_t index)
{
    return index < result->cause_count && result->causes[index].kind < COUNT_OF(cause_advice);
}

static bool has_spread(const parity_result *result)
{
    return result->spread != PARITY_SPREAD_UNKNOWN && result->spread < COUNT_OF(spreads);
}

void say_causes(struct sentence out, const parity_result *result)
{
    for (uint32_t i = 0; has_cause(result, i); i++) {
        say(out, "%s", i ? "; and " : "");
        say_cause(out, result, &result->causes[i]);
        say(out, ", explaining %.0f%% of it", 100 * result->causes[i].explains);
    }
    if (has_cause(result, 0) || isnan(result->spread_share))
        return;
    say(out, "no simple cause shows");
    if (result->spread == PARITY_SPREAD_EVERYWHERE)
        say(out, "; the difference lies %s", spreads[result->spread].place);
    else if (has_spread(result))
        say(out, "; %.0f%% of the difference lies %s", 100 * result->spread_share,
            spreads[result->spread].place);
}

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words != NULL;
}

/* NULL for a layer that holds light, as far as its name tells. */
static const char *layer_advice(const char *layer)
{
    static const char *const surface[] = {"normal", "depth", "mist", "position", "vector", "motion", NULL},
                             *const material[] = {"albedo", "diffcol", "glosscol", "transcol", "rough", NULL};
    const char *dot = strrchr(layer, '.'), *last = dot ? dot + 1 : layer;
    if (strcasecmp(last, "A") == 0 || strcasestr(last, "alpha"))
        return "check the film's transparency, holdouts, and cut-out or transparent materials";
    if (has_word(last, surface) || !strcasecmp(last, "Z") || !strcasecmp(last, "N") ||
        !strcasecmp(last, "UV"))
        return "check the geometry, the camera, and the space and units in which this layer is written";
    return has_word(last, material) ? "check the materials and textures that this layer records" : NULL;
}

static const char *advice_without_cause(const parity_result *result)
{
    if (result_failed_by_pattern(result))
        return "check how textures are looked up, the pixel filter, and how pixels are addressed";
    if (layer_advice(result->layer))
        return layer_advice(result->layer);
    return has_spread(result) ? spreads[result->spread].advice : "";
}

void say_what_to_check(struct sentence out, const parity_result *result)
{
    const parity_cause *cause = result->causes;
    if (!has_cause(result, 0))
        say(out, "%s", advice_without_cause(result));
    else if (is_black(cause))
        say(out, "check that the test rendered anything, and that the right buffer was read back");
    else if (cause->kind == PARITY_CAUSE_FLIP && has_form(cause, "horizontal"))
        say(out, "check the camera's handedness, and the direction of the film's x axis");
    else if (cause->kind == PARITY_CAUSE_GAIN && layer_advice(result->layer))
        say(out, "%s", layer_advice(result->layer));
    else if (cause->kind == PARITY_CAUSE_GAIN && strstr(cause->form, "π"))
        say(out,
            "check the π in the BRDFs, the pdfs' solid angles, and the lights' units (power or radiance)");
    else
        say(out, "%s", cause_advice[cause->kind]);
}
