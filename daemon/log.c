#include <stdarg.h>

#include "daemon/server.h"

void log_line(const char *format, ...)
{
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    fprintf(stderr, "parityd: %s\n", line);
}
