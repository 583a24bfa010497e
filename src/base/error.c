#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"

static const char *const names[] = {
    [PARITY_OK] = "ok",
    [PARITY_EINVAL] = "invalid",
    [PARITY_ENOMEM] = "memory",
    [PARITY_ECONNECT] = "connection",
    [PARITY_ETIMEOUT] = "timeout",
    [PARITY_EPROTOCOL] = "protocol",
    [PARITY_ENOJOB] = "no_job",
    [PARITY_EMISMATCH] = "mismatch",
    [PARITY_ENONFINITE] = "nonfinite",
    [PARITY_ETOOFEW] = "too_few",
    [PARITY_ESEALED] = "sealed",
    [PARITY_EEXIST] = "exists",
    [PARITY_ELIMIT] = "limit",
    [PARITY_EIO] = "io",
    [PARITY_EFORMAT] = "format",
    [PARITY_EVERSION] = "version",
    [PARITY_ELOST] = "lost",
};

void error_format(struct error *err, int code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->code = code;
}

void error_format_prefix(struct error *err, const char *format, ...)
{
    struct error inner = *err;
    char prefix[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    error_format(err, inner.code, "%s: %s", prefix, inner.message);
}

const char *error_name(int code)
{
    return code >= 0 && (size_t)code < COUNT_OF(names) ? names[code] : "unknown";
}

int error_from_name(const char *name)
{
    for (size_t code = 1; code < COUNT_OF(names); code++)
        if (strcmp(name, names[code]) == 0)
            return (int)code;
    return PARITY_EPROTOCOL;
}
