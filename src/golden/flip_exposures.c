#include "golden/flip_exposures.h"

#include <float.h>
#include <math.h>

#include "base/util.h"
#include "golden/vector_math.h"

/* The first exposure brings the brightest pixel to this after tone mapping, and the last the median one. */
#define SHOWN_AT 0.85
/* No exposure is for anything darker, so that its gain fits a float. */
#define DARKEST_SHOWN 1e-30f
/* A picture is signed data if this much of its total magnitude is negative. The lobes of a pixel filter and
 * the noise of a spectral renderer stay well under it. */
#define SIGNED_SHARE (1.0 / 16)
#define RUN 256
#define DIGIT_BITS 16
#define DIGITS (1u << DIGIT_BITS)

void flip_load_linear(const struct tile_source *source, size_t first, size_t count, float *red, float *green,
                      float *blue)
{
    const struct raster *raster = source->raster;
    const float *table = source->linear_table, *floats = raster->samples;
    const uint8_t *bytes = raster->samples;
    const uint16_t *words = raster->samples;
    size_t channels = raster->channels;
    enum sample_type type = raster->type;
    for (size_t i = 0, at = first * channels; i < count; i++, at += channels) {
        if (type == SAMPLE_U8)
            red[i] = table[bytes[at]], green[i] = table[bytes[at + 1]], blue[i] = table[bytes[at + 2]];
        else if (type == SAMPLE_U16)
            red[i] = table[words[at]], green[i] = table[words[at + 1]], blue[i] = table[words[at + 2]];
        else
            red[i] = floats[at], green[i] = floats[at + 1], blue[i] = floats[at + 2];
    }
}

static size_t pixel_count(const struct raster *raster)
{
    return (size_t)raster->width * raster->height;
}

static bool is_signed_data(const struct raster *raster)
{
    const float *samples = raster->samples;
    double sum = 0, magnitude = 0;
    for (size_t pixel = 0; raster->type == SAMPLE_FLOAT && pixel < pixel_count(raster); pixel++) {
        const float *rgb = samples + pixel * raster->channels;
        double size = (double)fabsf(rgb[0]) + fabsf(rgb[1]) + fabsf(rgb[2]);
        if (isfinite(size)) {
            sum += (double)rgb[0] + rgb[1] + rgb[2];
            magnitude += size;
        }
    }
    return (magnitude - sum) / 2 > SIGNED_SHARE * magnitude;
}

static float light_of(float value, bool is_signed)
{
    float light = is_signed ? fabsf(value) : value;
    return light > 0 && light <= FLT_MAX ? light : 0;
}

/* Floats that are not negative sort as their bits do, so two counts of 16 bits each find the median. */
struct luminances {
    uint32_t median_bits, brightest_bits;
    uint32_t counts[DIGITS];
};

/* Counts the digit at shift, among the pixels whose higher bits are the median's. */
static void count_digits(const struct tile_source *source, bool is_signed, unsigned shift,
                         struct luminances *found)
{
    uint32_t higher = shift ? 0 : ~(DIGITS - 1);
    size_t pixels = pixel_count(source->raster);
    memset(found->counts, 0, sizeof found->counts);
    for (size_t first = 0; first < pixels; first += RUN) {
        float red[RUN], green[RUN], blue[RUN];
        size_t count = MIN(RUN, pixels - first);
        flip_load_linear(source, first, count, red, green, blue);
        for (size_t i = 0; i < count; i++) {
            float luminance = 0.2126f * light_of(red[i], is_signed) +
                              0.7152f * light_of(green[i], is_signed) +
                              0.0722f * light_of(blue[i], is_signed);
            uint32_t bits = bits_of_float(MIN(luminance, FLT_MAX));
            found->brightest_bits = MAX(found->brightest_bits, bits);
            if ((bits & higher) == found->median_bits)
                found->counts[(bits >> shift) % DIGITS]++;
        }
    }
}

static void find_luminances(const struct tile_source *source, bool is_signed, struct luminances *found)
{
    size_t darker = pixel_count(source->raster) / 2;
    found->median_bits = found->brightest_bits = 0;
    for (int shift = DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        count_digits(source, is_signed, (unsigned)shift, found);
        uint32_t digit = 0;
        for (; found->counts[digit] <= darker; digit++)
            darker -= found->counts[digit];
        found->median_bits |= digit << shift;
    }
}

/* Solves tone(x) = SHOWN_AT, a quadratic, for x = luminance 2^exposure. */
static double exposure_that_shows(float luminance)
{
    double a = TONE_A - SHOWN_AT * TONE_C, b = TONE_B - SHOWN_AT * TONE_D, c = -SHOWN_AT * TONE_E;
    return log2((sqrt(b * b - 4 * a * c) - b) / (2 * a) / luminance);
}

int flip_choose_exposures(const struct tile_source *expected, const struct tile_source *actual,
                          struct flip_exposures *exposures, struct error *err)
{
    struct luminances *found = malloc(sizeof *found);
    if (!found)
        return error_no_memory(err);
    bool is_signed = is_signed_data(expected->raster) || is_signed_data(actual->raster);
    find_luminances(expected, is_signed, found);
    if (!found->brightest_bits) /* black has no exposures of its own */
        find_luminances(actual, is_signed, found);
    float brightest = found->brightest_bits ? MAX(float_of_bits(found->brightest_bits), DARKEST_SHOWN) : 1;
    /* The median of a mostly black picture is 0, which no exposure shows. */
    float median = MAX(float_of_bits(found->median_bits), MIN(FLT_EPSILON, brightest));
    free(found);

    double start = exposure_that_shows(brightest), stop = exposure_that_shows(median);
    *exposures = (struct flip_exposures){start, stop, (unsigned)MAX(2, ceil(stop - start)), is_signed};
    return PARITY_OK;
}
