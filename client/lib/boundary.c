#include "client/lib/boundary.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/util.h"

static _Thread_local struct {
    bool waiting;
    char message[512];
} warning;

struct error *thread_error(void)
{
    static _Thread_local struct error err;
    return &err;
}

const char *parity_last_error(void)
{
    return thread_error()->message;
}

void thread_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    warning.waiting = true;
}

const char *parity_take_warning(void)
{
    bool waiting = warning.waiting;
    warning.waiting = false;
    return waiting ? warning.message : NULL;
}

const char *parity_error_name(int code)
{
    return error_name(code);
}

const char *parity_version(void)
{
    return PARITY_VERSION;
}

int sized_check(const void *theirs, size_t least, struct error *err)
{
    if (!theirs || *(const size_t *)theirs < least)
        return error_set(err, PARITY_EINVAL, "a struct is NULL or its size is not set; set it to its sizeof");
    return PARITY_OK;
}

int sized_read(void *ours, size_t our_size, const void *theirs, size_t least, struct error *err)
{
    if (sized_check(theirs, least, err))
        return err->code;
    memcpy(ours, theirs, MIN(our_size, *(const size_t *)theirs));
    return PARITY_OK;
}

void sized_write(void *theirs, const void *ours, size_t our_size)
{
    size_t size = *(size_t *)theirs;
    memcpy(theirs, ours, MIN(size, our_size));
    *(size_t *)theirs = size;
}
