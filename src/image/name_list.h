/* Names that come from a file, kept for messages. */
#ifndef PARITY_IMAGE_NAME_LIST_H
#define PARITY_IMAGE_NAME_LIST_H

#include <stddef.h>

struct name_list {
    size_t count, kept; /* those that do not fit are only counted */
    size_t bytes;
    char names[2048]; /* one after another, each with its terminator */
};

void name_list_add(struct name_list *list, const char *name);
/* index must be below list->kept. */
const char *name_list_at(const struct name_list *list, size_t index);

#define PHRASE_BYTES 600
struct phrase {
    char text[PHRASE_BYTES];
};

/* Such as "'a', 'b' and 3 more", in no more than `room` bytes, from 60 to PHRASE_BYTES. */
struct phrase name_list_text(const struct name_list *list, size_t room);

/* copy_text, with '?' for each control character. */
void copy_printable(char *into, size_t capacity, const char *text);

/* Like strcmp, but "frame2" comes before "frame10". */
int compare_naturally(const char *a, const char *b);

#endif
