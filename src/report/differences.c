#include "report/differences.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/util.h"

const char *channel_name(size_t channel)
{
    return channel == 0 ? "red" : channel == 1 ? "green" : "blue";
}

struct bounded bounded_difference(const parity_result *result, size_t channel)
{
    struct bounded shown;
    double difference = result->difference[channel], lower = result->lower[channel],
           upper = result->upper[channel];
    double wider = MAX(upper - difference, difference - lower),
           narrower = MIN(upper - difference, difference - lower);
    bool hides_difference = fabs(difference) <= wider && (lower > 0 || upper < 0);
    if (wider <= 1.25 * narrower && !hides_difference)
        snprintf(shown.text, sizeof shown.text, "%s ± %s", signed_percent(difference).text,
                 percent(wider).text);
    else
        snprintf(shown.text, sizeof shown.text, "%s (%s to %s)", signed_percent(difference).text,
                 signed_percent(lower).text, signed_percent(upper).text);
    return shown;
}
