/* The options of compare, furnace and watch, which are also keys of a suite file. */
#ifndef PARITY_CTL_QUESTION_H
#define PARITY_CTL_QUESTION_H

#include "cli/question_flags.h"

#define QUESTION_OPTIONS (QUESTION_FIELDS_MAX + 1)

/* It points into itself, so it must not be copied. */
struct question_settings {
    parity_question question;
    const char *mask_path;
    struct layer_list layers;
    struct cli_option table[QUESTION_OPTIONS];
    struct cli_option expected_value; /* the question's own --expected, where that may be a picture too */
    const char **expected_path;
};

/* expected starts as NaN, so that a command can tell whether it was given. */
void question_settings_init(struct question_settings *settings);
/* Takes out an option that the command or gate has no use for. */
void question_settings_omit(struct question_settings *settings, const char *name);
/* Sets the method, and takes out the options that only the others read. */
void question_settings_fix_method(struct question_settings *settings, parity_method method);
/* Lets --expected name a picture, whose path then goes to *path. */
void question_settings_allow_picture(struct question_settings *settings, const char **path);
/* Names the sides (ref is NULL for a furnace), reads the mask, and checks the options. */
int question_settings_complete(struct question_settings *settings, const char *ref, const char *test,
                               struct error *err);
void question_settings_finish(struct question_settings *settings);

#endif
