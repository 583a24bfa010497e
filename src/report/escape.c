#include "report/escape.h"

#include <stdint.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

/* The bytes of the character at text if it is printable and XML allows it, else 0. */
static size_t printable_length(const unsigned char *text, size_t left)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    if (text[0] < 0x80)
        return text[0] == '\t' || (text[0] >= ' ' && text[0] != 0x7f);
    size_t length = text[0] >= 0xf8 ? 0 : text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : text[0] >= 0xc0 ? 2 : 0;
    if (length == 0 || length > left)
        return 0;
    uint32_t code = text[0] & (0x7fu >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    int forbidden = code > 0x10ffff || (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code < least[length] || forbidden ? 0 : length;
}

/* The bytes of the colour code or line-ending carriage return at text, else 0. */
static size_t ignored_length(const char *text, size_t left)
{
    if (text[0] == '\r')
        return left == 1 || text[1] == '\n';
    if (left < 3 || text[0] != '\033' || text[1] != '[')
        return 0;
    size_t end = 2 + strspn(text + 2, "0123456789;");
    return end < left && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

/* Prints or drops one character, and returns how many bytes it had. */
static size_t print_character(FILE *out, const char *text, size_t left)
{
    size_t length = ignored_length(text, left);
    if (length)
        return length;
    length = printable_length((const unsigned char *)text, left);
    if (length)
        return fwrite(text, 1, length, out), length;
    fputs(REPLACEMENT, out);
    return 1;
}

void print_plain(FILE *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length;)
        at += print_character(out, text + at, length - at);
}

bool is_printable(const char *text)
{
    size_t length = 1;
    for (const char *end = text + strlen(text); text < end && length; text += length)
        length = *text == '\t' ? 0 : printable_length((const unsigned char *)text, (size_t)(end - text));
    return length > 0;
}

void print_markup_until(FILE *out, const char *text, const char *end)
{
    static const char special[] = "&<>\"'\n";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#10;"};
    while (text < end) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(entities[found - special], out);
        text += found ? 1 : print_character(out, text, (size_t)(end - text));
    }
}

void print_markup(FILE *out, const char *text)
{
    print_markup_until(out, text, text + strlen(text));
}
