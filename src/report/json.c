#include "report/json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *json_number_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_text(const char *text)
{
    json_t *value = text ? json_string(text) : json_null();
    if (value || !text)
        return value;
    char *ascii = strdup(text);
    for (char *c = ascii; c && *c; c++)
        if (*c & 0x80)
            *c = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

void json_print(json_t *value)
{
    json_dumpf(value, stdout, JSON_REAL_PRECISION(17));
    putchar('\n');
    fflush(stdout);
    json_decref(value);
}
