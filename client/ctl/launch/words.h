/* A growing command line. It starts as {0}, and lives in its arena. */
#ifndef PARITY_LAUNCH_WORDS_H
#define PARITY_LAUNCH_WORDS_H

#include "client/ctl/launch/arena.h"

struct words {
    char **items; /* ends in NULL, once it has any */
    size_t count, capacity;
};

/* These borrow the words. A list ends in NULL, or is NULL. */
void words_add(struct words *words, struct arena *arena, const char *word);
void words_add_list(struct words *words, struct arena *arena, char *const *list);
#define WORDS_ADD(words, arena, ...)                                                                         \
    words_add_list(words, arena, (char *const *)(const char *const[]){__VA_ARGS__, NULL})

/* The list as one would type it into a shell. */
const char *words_quoted(char *const *list, struct arena *arena);
const char *word_quoted(const char *word, struct arena *arena);
/* A path for an option in which % begins a pattern, as in valgrind and sbatch. */
const char *percents_doubled(const char *path, struct arena *arena);

#endif
