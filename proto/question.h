/* A question as it travels, and the one table of its options. The flags, suite keys, the dashboard's route,
 * the checks and Python all read that table, so a new option is a member of parity_question and a row. */
#ifndef PARITY_PROTO_QUESTION_H
#define PARITY_PROTO_QUESTION_H

#include "proto/codec.h"

struct wire_question {
    parity_question options;       /* first, so that the table's offsets hold for it alone too */
    char ref[PARITY_NAME_MAX + 1]; /* empty for a furnace */
    char test[PARITY_NAME_MAX + 1];
};

/* How a user writes an option's value. */
enum notation {
    NOTATION_SWITCH,
    NOTATION_WHOLE,
    NOTATION_POSITIVE,
    NOTATION_SHARE,     /* 0.01 or 1% */
    NOTATION_TOLERANCE, /* a share below 1; 0 stands for the default, so nobody may write it */
    NOTATION_METHOD,
    NOTATION_COLOUR,
    NOTATION_REGION,
    NOTATION_LAYERS, /* a name, given once for each */
};

enum subject {
    SUBJECT_ANY,
    SUBJECT_PAIR,
    SUBJECT_FURNACE,
};

/* What a row adds to its field if users can set it. Its default is that of PARITY_QUESTION_INIT. */
struct question_option {
    const char *flag;  /* without dashes; Python and the wire use the field's key */
    const char *value; /* its name in --help; NULL for a switch */
    enum notation notation;
    const char *help;     /* without the method and the default */
    double least, most;   /* of a number */
    unsigned methods;     /* a bit for each that reads it; 0: all */
    bool strict;          /* the other methods refuse it, rather than warn */
    enum subject subject; /* the questions that read it */
};

extern const char *const method_names[NAMES_MAX], *const notation_names[NAMES_MAX];
extern const struct field rect_fields[], question_fields[];
#define QUESTION_FIELDS_MAX 40

bool option_suits(const struct question_option *option, uint32_t method);
/* The first method that reads an option which not all do. */
const char *option_method_name(const struct question_option *option);

/* Copies all that travels. The copy owns its layers' names, which question_release frees. */
int question_copy(struct wire_question *copy, const struct wire_question *question, struct error *err);
void question_release(struct wire_question *copy);

/* An ask's payload is any expected picture, then any mask. The bytes need sizes that passed this check. */
int question_check_payload(const parity_question *question, struct error *err);
uint64_t question_picture_bytes(const parity_question *question);
uint64_t question_bytes(const parity_question *question);

/* Refuses options that are out of range, or that the method must not be given. */
int question_check(const parity_question *question, struct error *err);
/* The flag of the nth option, from 0, that is given and that the method ignores. NULL past the last. */
const char *question_unused_option(const parity_question *question, size_t n);

#endif
