#include "report/command_log.h"

#include <string.h>

#include "report/escape.h"

bool log_next_line(const char **log, const char *end, struct log_line *line)
{
    if (*log >= end)
        return false;
    const char *stop = strchrnul(*log, '\n'), *last = stop;
    while (last > *log && last[-1] == '\r')
        last--;
    const char *carriage_return = memrchr(*log, '\r', (size_t)(last - *log));
    line->text = carriage_return ? carriage_return + 1 : *log;
    line->length = (size_t)(last - line->text);
    *log = *stop ? stop + 1 : stop;
    return true;
}

const char *log_tail(const char *log)
{
    const char *start = log + strlen(log);
    for (int lines = LOG_LINES_IN_VIEW; start > log && !(start[-1] == '\n' && *start && --lines == 0);)
        start--;
    return start;
}

void log_print(FILE *out, const char *indent, const char *text)
{
    const char *end = text + strlen(text);
    for (struct log_line line; log_next_line(&text, end, &line); putc('\n', out)) {
        fputs(indent, out);
        print_plain(out, line.text, line.length);
    }
}

void print_log_markup(FILE *out, const char *log, const char *end)
{
    for (struct log_line line; log_next_line(&log, end, &line); putc('\n', out))
        print_markup_until(out, line.text, line.text + line.length);
}
