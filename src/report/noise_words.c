#include "report/noise_words.h"

#include <math.h>

#include "base/figures.h"

#define NOTABLE_NOISE 1.05
#define MOST_DIGITS 5

struct bounded {
    struct figure value, lower, upper;
};

static bool reads_as(struct figure a, struct figure b)
{
    return strcmp(a.text, b.text) == 0;
}

/* With enough digits to tell the bounds from the value, and from 1. */
static struct bounded bounded(double value, double lower, double upper)
{
    for (int digits = 2;; digits++) {
        struct bounded text = {number(value, digits), number(lower, digits), number(upper, digits)};
        struct figure one = number(1, digits);
        if (digits == MOST_DIGITS || !(reads_as(text.lower, text.value) || reads_as(text.upper, text.value) ||
                                       reads_as(text.lower, one) || reads_as(text.upper, one)))
            return text;
    }
}

static void say_ratio(struct sentence out, const char *of_what, double value, double lower, double upper)
{
    struct bounded text = bounded(value, lower, upper);
    if (isnan(lower))
        say(out, "about %s times %s (too few pushes for bounds)", text.value.text, of_what);
    else
        say(out, "%s times %s (%s to %s)", text.value.text, of_what, text.lower.text, text.upper.text);
}

void say_efficiency(struct sentence out, const parity_result *result)
{
    double lower = result->efficiency_lower, upper = result->efficiency_upper;
    if (isnan(result->efficiency))
        return;
    if (lower <= 1 && upper >= 1) {
        struct bounded text = bounded(result->efficiency, lower, upper);
        say(out, "no difference in efficiency is shown (%s to %s times)", text.lower.text, text.upper.text);
    } else {
        say(out, "the test is %s", upper < 1 ? "only " : "");
        say_ratio(out, "as efficient", result->efficiency, lower, upper);
    }
}

void say_sample_noise(struct sentence out, const parity_result *result)
{
    if (!isnan(result->sample_noise))
        say_ratio(out, "the noise for each sample", result->sample_noise, result->sample_noise_lower,
                  result->sample_noise_upper);
}

bool sample_noise_is_notable(const parity_result *result)
{
    return result->sample_noise_lower > NOTABLE_NOISE || result->sample_noise_upper * NOTABLE_NOISE < 1;
}
