#include "client/ctl/launch/words.h"

#include <string.h>

#define NEEDS_NO_QUOTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-+=.,:/%@"

void words_add(struct words *words, struct arena *arena, const char *word)
{
    if (words->count + 2 > words->capacity) {
        words->capacity = 2 * words->capacity + 16;
        char **larger = arena_allocate(arena, words->capacity * sizeof *larger);
        for (size_t i = 0; i < words->count; i++)
            larger[i] = words->items[i];
        words->items = larger;
    }
    words->items[words->count++] = (char *)word;
}

void words_add_list(struct words *words, struct arena *arena, char *const *list)
{
    for (; list && *list; list++)
        words_add(words, arena, *list);
}

static void print_quoted(FILE *out, const char *word)
{
    if (word[0] && !word[strspn(word, NEEDS_NO_QUOTES)]) {
        fputs(word, out);
        return;
    }
    fputc('\'', out);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", out);
        else
            fputc(*word, out);
        /* sbatch refuses a script with CR LF in it, and obeys lines that start with #PBS. */
        if (*word == '\r' || *word == '\n')
            fputs("''", out);
    }
    fputc('\'', out);
}

const char *words_quoted(char *const *list, struct arena *arena)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (char *const *word = list; *word; word++) {
        fputs(word == list ? "" : " ", out);
        print_quoted(out, *word);
    }
    return draft_end(&draft, arena);
}

const char *word_quoted(const char *word, struct arena *arena)
{
    return words_quoted((char *[]){(char *)word, NULL}, arena);
}

const char *percents_doubled(const char *path, struct arena *arena)
{
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (; *path; path++)
        fprintf(out, *path == '%' ? "%%%c" : "%c", *path);
    return draft_end(&draft, arena);
}
