#include "report/differences.h"

#include <math.h>
#include <stdio.h>

#include "stats/result.h"

#define RELATIVE 0 /* as a unit */
/* How lopsided bounds may be, and still be given as a ±. */
#define NEARLY_EVEN 1.25
#define EVEN 1.001

uint32_t channel_count(const parity_result *result)
{
    return result->channel_count ? result->channel_count : PLANE_CHANNELS;
}

const char *channel_name(const parity_result *result, size_t channel)
{
    if (result->channel_count)
        return result->channel_names[MIN(channel, result->channel_count - 1)];
    return channel == 0 ? "red" : channel == 1 ? "green" : "blue";
}

const char *whole_name(const parity_result *result)
{
    return result->pixels < (uint64_t)result->width * result->height ? "the judged part"
                                                                     : "the whole picture";
}

static double unit_of(bool absolute, double ref, double test)
{
    return absolute ? difference_unit(ref, test) : RELATIVE;
}

static struct figure size_of(double share, double unit)
{
    return unit == RELATIVE ? percent(share) : number(share * unit, 3);
}

static struct figure change_of(double share, double unit)
{
    struct figure shown;
    if (unit == RELATIVE)
        return signed_percent(share);
    snprintf(shown.text, sizeof shown.text, "%c%.30s", share < 0 ? '-' : '+',
             size_of(fabs(share), unit).text);
    return shown;
}

static struct bounded bounded(double difference, double lower, double upper, double unit, double lopsidedness)
{
    struct bounded shown;
    double wider = MAX(upper - difference, difference - lower),
           narrower = MIN(upper - difference, difference - lower);
    bool hides_difference = fabs(difference) <= wider && (lower > 0 || upper < 0);
    if (wider <= lopsidedness * narrower && !hides_difference)
        snprintf(shown.text, sizeof shown.text, "%s ± %s", change_of(difference, unit).text,
                 size_of(wider, unit).text);
    else
        snprintf(shown.text, sizeof shown.text, "%s (%s to %s)", change_of(difference, unit).text,
                 change_of(lower, unit).text, change_of(upper, unit).text);
    return shown;
}

static double channel_unit(const parity_result *result, size_t channel)
{
    return unit_of(result->absolute, result->ref_mean[channel], result->test_mean[channel]);
}

struct bounded bounded_difference(const parity_result *result, size_t channel)
{
    /* A ± must not reach past the bound that the summary gives. */
    return bounded(result->difference[channel], result->lower[channel], result->upper[channel],
                   channel_unit(result, channel), result->verdict == PARITY_FAIL ? NEARLY_EVEN : EVEN);
}

struct bounded layer_difference(const parity_layer_result *layer)
{
    return bounded(layer->difference, layer->lower, layer->upper,
                   unit_of(layer->absolute, layer->ref_mean, layer->test_mean), NEARLY_EVEN);
}

struct figure whole_difference(const parity_result *result, size_t channel)
{
    return change_of(result->difference[channel], channel_unit(result, channel));
}

struct figure region_difference(const parity_result *result, size_t region)
{
    return result->absolute ? change_of(result->region_delta[region], 1)
                            : signed_percent(result->region_overall[region]);
}

struct figure scale_bound(const parity_result *result, size_t scale)
{
    return result->absolute ? size_of(result->scale_delta[scale], 1) : percent(result->scales[scale].bound);
}

struct figure visible_overall(const parity_result *result)
{
    double widest = 0;
    for (size_t c = 0; c < 3; c++)
        widest = MAX(widest, (result->upper[c] - result->lower[c]) / 2 * channel_unit(result, c));
    return result->absolute ? size_of(widest, 1) : percent(result->visible_image);
}
