#include "report/terminal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool is_terminal(FILE *stream)
{
    const char *term = getenv("TERM");
    return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

const struct palette *palette_for(FILE *stream)
{
    static const struct palette plain = {"", "", "", "", "", ""};
    static const struct palette colour = {"\033[1;32m", "\033[1;31m", "\033[1;33m",
                                          "\033[1m",    "\033[2m",    "\033[0m"};
    const char *refused = getenv("NO_COLOR");
    return is_terminal(stream) && !(refused && refused[0]) ? &colour : &plain;
}

const char *verdict_name(parity_verdict verdict)
{
    return verdict == PARITY_PASS ? "pass" : verdict == PARITY_FAIL ? "fail" : "undecided";
}

void print_verdict_word(FILE *out, parity_verdict verdict)
{
    const struct palette *palette = palette_for(out);
    if (verdict == PARITY_PASS)
        fprintf(out, "%sPASS%s", palette->good, palette->reset);
    else if (verdict == PARITY_FAIL)
        fprintf(out, "%sFAIL%s", palette->bad, palette->reset);
    else
        fprintf(out, "%sUNDECIDED%s", palette->caution, palette->reset);
}

void progress_show(const char *format, ...)
{
    if (!is_terminal(stderr))
        return;
    char line[512];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    /* Wrapping is off meanwhile, or a long line could not be overwritten. */
    fprintf(stderr, "\r\033[?7l%s\033[K\033[?7h", line);
}

void progress_clear(void)
{
    if (is_terminal(stderr))
        fputs("\r\033[K", stderr);
}
