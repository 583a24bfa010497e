/* What a command printed, as a terminal would have left it. */
#ifndef PARITY_REPORT_COMMAND_LOG_H
#define PARITY_REPORT_COMMAND_LOG_H

#include <stdbool.h>
#include <stdio.h>

/* Of a log's end, which is where a command says why it failed. */
#define LOG_LINES_IN_VIEW 20

struct log_line {
    const char *text;
    size_t length;
};

/* Takes a line from *log, unless that has reached `end`. Of a line that was redrawn after carriage returns,
 * as a progress bar is, it gives the last drawing. */
bool log_next_line(const char **log, const char *end, struct log_line *line);
/* Where its last LOG_LINES_IN_VIEW lines begin. */
const char *log_tail(const char *log);
/* Each line after the indent, without what would steer a terminal. */
void log_print(FILE *out, const char *indent, const char *text);
/* For XML and HTML. */
void print_log_markup(FILE *out, const char *log, const char *end);

#endif
