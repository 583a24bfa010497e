#include "image/name_list.h"

#include <ctype.h>
#include <stdio.h>

#include "base/util.h"

#define ROOM_FOR_COUNT 16
#define DIGITS "0123456789"

void copy_printable(char *into, size_t capacity, const char *text)
{
    copy_text(into, capacity, text);
    for (; *into; into++)
        if (iscntrl((unsigned char)*into))
            *into = '?';
}

void name_list_add(struct name_list *list, const char *name)
{
    size_t bytes = strlen(name) + 1;
    list->count++;
    if (bytes > sizeof list->names - list->bytes)
        return;
    copy_printable(list->names + list->bytes, bytes, name);
    list->bytes += bytes;
    list->kept++;
}

const char *name_list_at(const struct name_list *list, size_t index)
{
    const char *name = list->names;
    while (index-- > 0)
        name += strlen(name) + 1;
    return name;
}

struct phrase name_list_text(const struct name_list *list, size_t room)
{
    struct phrase phrase = {""};
    size_t shown = 0, length = 0, room_for_names = room - ROOM_FOR_COUNT;
    for (; shown < list->kept; shown++, length = strlen(phrase.text)) {
        const char *name = name_list_at(list, shown);
        if (shown > 0 && length + strlen(name) + sizeof ", ''" > room_for_names)
            break;
        snprintf(phrase.text + length, room_for_names - length, "%s'%s'", shown ? ", " : "", name);
    }
    if (shown < list->count)
        snprintf(phrase.text + length, room - length, " and %zu more", list->count - shown);
    return phrase;
}

/* Runs of digits compare as numbers, however they are padded; strverscmp would put "02" before "1". */
int compare_naturally(const char *a, const char *b)
{
    while (*a || *b) {
        size_t length = 1;
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            length = strspn(a, DIGITS);
            if (length != strspn(b, DIGITS))
                return length < strspn(b, DIGITS) ? -1 : 1;
        }
        int order = strncmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return 0;
}
