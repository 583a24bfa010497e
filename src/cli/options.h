/* Command-line options as tables, which also give --help and the keys of suite files. */
#ifndef PARITY_CLI_OPTIONS_H
#define PARITY_CLI_OPTIONS_H

#include <stdbool.h>
#include <stdio.h>

#include "base/error.h"

/* Stores text's value in target, or says what was expected. */
typedef int (*option_parser)(const char *text, void *target, struct error *err);

struct cli_option {
    const char *name;  /* without dashes; NULL ends a table */
    const char *value; /* its name in --help; NULL for a flag, whose parser gets "true" */
    option_parser parse;
    void *target;
    const char *help;
};

int option_bool(const char *text, void *target,
                struct error *err); /* bool: true/false, yes/no, on/off, 1/0 */
int option_switch(const char *text, void *target, struct error *err);   /* the same into a uint32_t */
int option_text(const char *text, void *target, struct error *err);     /* const char *, borrowed */
int option_u32(const char *text, void *target, struct error *err);      /* uint32_t, 0 or more */
int option_count(const char *text, void *target, struct error *err);    /* uint64_t, 1 or more */
int option_real(const char *text, void *target, struct error *err);     /* double, finite */
int option_positive(const char *text, void *target, struct error *err); /* double, above 0 */
int option_share(const char *text, void *target, struct error *err);    /* double, 0 or more: 0.01 or 1% */
int option_bytes(const char *text, void *target, struct error *err);    /* size_t: 512M, 4G, 4GiB */

struct cli_operands {
    int count;
    char **words;      /* ends in NULL; points into argv */
    int before_dashes; /* how many came before "--"; count if there is none */
};

/* Parses argv[1...], in which options and operands may mix. tables ends in NULL. Reorders argv. */
int options_parse(int argc, char **argv, const struct cli_option *const *tables,
                  struct cli_operands *operands, struct error *err);
const struct cli_option *options_find(const struct cli_option *const *tables, const char *name);
void options_print(FILE *out, const struct cli_option *const *tables);

#endif
