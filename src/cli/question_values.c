#include "cli/question_values.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/stated_limits.h"

int option_method(const char *text, void *target, struct error *err)
{
    bool block = strcasecmp(text, "block") == 0;
    if (!block && strcasecmp(text, "sequential") != 0)
        return error_set(err, PARITY_EINVAL, "expected block or sequential, not '%s'", text);
    *(uint32_t *)target = block ? PARITY_BLOCK : PARITY_SEQUENTIAL;
    return PARITY_OK;
}

/* Numbers with commas between. Returns how many, or 0 if the text is anything else. */
static size_t number_list(const char *text, double *values, size_t most)
{
    for (size_t count = 0; count < most;) {
        char *end;
        values[count] = strtod(text, &end);
        if (end == text || !isfinite(values[count++]))
            return 0;
        text = end + strspn(end, " ");
        if (*text != ',')
            return *text ? 0 : count;
        text++;
    }
    return 0;
}

int option_colour(const char *text, void *target, struct error *err)
{
    double *rgb = target;
    size_t count = number_list(text, rgb, 3);
    if (count == 1)
        rgb[1] = rgb[2] = rgb[0];
    else if (count != 3)
        return error_set(err, PARITY_EINVAL, "expected one number such as 0.5, or R,G,B, not '%s'", text);
    return PARITY_OK;
}

int option_region(const char *text, void *target, struct error *err)
{
    double values[4];
    bool valid = number_list(text, values, 4) == 4;
    for (size_t i = 0; valid && i < 4; i++)
        valid = values[i] == floor(values[i]) && values[i] >= (i >= 2) && values[i] <= LIMIT_SIDE;
    if (!valid)
        return error_set(err, PARITY_EINVAL,
                         "expected X,Y,WIDTH,HEIGHT in pixels from the top left, not '%s'", text);
    *(parity_rect *)target =
        (parity_rect){(uint32_t)values[0], (uint32_t)values[1], (uint32_t)values[2], (uint32_t)values[3]};
    return PARITY_OK;
}

/* The library takes 0 for the default, which is not what someone who types it means. */
int option_tolerance(const char *text, void *target, struct error *err)
{
    if (option_share(text, target, err))
        return err->code;
    if (*(double *)target > 0 && *(double *)target < 1)
        return PARITY_OK;
    return error_set(err, PARITY_EINVAL,
                     "expected a share above 0 and below 1, such as 0.01 or 1%%, not '%s'", text);
}
