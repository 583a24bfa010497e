/* The options of proto/question.c as flags, which also serve as suite keys and the dashboard's parameters. */
#ifndef PARITY_CLI_QUESTION_FLAGS_H
#define PARITY_CLI_QUESTION_FLAGS_H

#include "cli/options.h"
#include "proto/question.h"

/* The target of option_layer, which keeps the names here and points *names at them. */
struct layer_list {
    const char *const **names;
    uint32_t *count;
    const char *room[PARITY_CHANNELS_MAX];
};

/* Adds a name, which it borrows, unless the list has it already. */
int option_layer(const char *text, void *target, struct error *err);

int option_region(const char *text, void *target, struct error *err); /* parity_rect */

/* 0 for an option whose default is no number, or depends on the question. */
double question_default_number(const struct field *field);

/* Fills table with flags that set the question's options. Returns where it ends. */
struct cli_option *question_flags(parity_question *question, struct layer_list *layers,
                                  struct cli_option table[QUESTION_FIELDS_MAX]);

#endif
