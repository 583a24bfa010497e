#include "base/figures.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define LEAST_PLAIN_POWER (-6)
#define MOST_PLAIN_POWER 14

/* Returns the new length. */
static size_t trim_zeros(char *text)
{
    size_t length = strlen(text);
    if (strchr(text, '.')) {
        while (text[length - 1] == '0')
            length--;
        length -= text[length - 1] == '.';
    }
    text[length] = '\0';
    return length;
}

struct figure number(double value, int digits)
{
    if (!isfinite(value))
        return isnan(value) ? (struct figure){"NaN"}
               : value > 0  ? (struct figure){"infinity"}
                            : (struct figure){"-infinity"};
    struct figure shown;
    snprintf(shown.text, sizeof shown.text, "%.*e", digits - 1, value);
    char *exponent = strchr(shown.text, 'e');
    int power = (int)strtol(exponent + 1, NULL, 10);
    if (power >= LEAST_PLAIN_POWER && power <= MOST_PLAIN_POWER) {
        snprintf(shown.text, sizeof shown.text, "%.*f", MAX(digits - 1 - power, 0), value);
        trim_zeros(shown.text);
    } else {
        *exponent = '\0';
        size_t length = trim_zeros(shown.text);
        snprintf(shown.text + length, sizeof shown.text - length, "e%d", power);
    }
    return shown;
}

static struct figure format_percent(double share, const char *sign)
{
    struct figure shown;
    double size = fabs(100 * share);
    int decimals = size >= 10 ? 1 : size >= 0.1 ? 2 : size >= 0.01 ? 3 : 4;
    if (isnan(size))
        return (struct figure){"unknown"};
    if (size >= 100 || size == 0)
        snprintf(shown.text, sizeof shown.text, "%s%.24s%%", sign, number(size, 3).text);
    else
        snprintf(shown.text, sizeof shown.text, "%s%.*f%%", sign, decimals, size);
    return shown;
}

struct figure percent(double share)
{
    return format_percent(share, share < 0 ? "-" : "");
}

struct figure signed_percent(double share)
{
    return format_percent(share, share < 0 ? "-" : "+");
}

struct duration duration(double seconds)
{
    static const struct {
        double from, unit;
        const char *name;
    } units[] = {{0, 1, "s"},
                 {120, 60, "min"},
                 {7200, 3600, "h"},
                 {172800, 86400, "days"},
                 {63115200, 31557600, "years"}};
    struct duration shown = {"-"};
    if (!isfinite(seconds))
        return shown;
    size_t i = COUNT_OF(units) - 1;
    while (i > 0 && seconds < units[i].from)
        i--;
    double count = seconds / units[i].unit;
    if (count < 10)
        snprintf(shown.text, sizeof shown.text, "%.1f %s", count, units[i].name);
    else
        snprintf(shown.text, sizeof shown.text, "%.24s %s", number(count, 2).text, units[i].name);
    return shown;
}
