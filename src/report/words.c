#include "report/words.h"

#include <stdarg.h>
#include <stdio.h>

void say(struct sentence sentence, const char *format, ...)
{
    size_t length = strlen(sentence.text);
    va_list args;
    va_start(args, format);
    vsnprintf(sentence.text + length, sentence.capacity - length, format, args);
    va_end(args);
}
