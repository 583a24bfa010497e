/* The two sides of a question, read from jobs, state files, folders or pictures. */
#ifndef PARITY_CTL_SIDES_H
#define PARITY_CTL_SIDES_H

#include "client/ctl/operand.h"

/* What messages call sides that have no name of the user's. */
#define REFERENCE_ROLE "the reference"
#define TEST_ROLE "the test"
/* An operand for the checks, where a command is yet to write the files. */
#define AS_FILES "rendered/"

struct reference_settings {
    uint64_t samples;
    const char *variance;
    bool exact, running;
};

bool reference_is_one_picture(const struct reference_settings *settings);

struct side_settings {
    /* Its samples, running and exact are the test's alone. The layers and the pairing are the question's. */
    struct file_settings files;
    struct reference_settings ref;
    const char *expected_path; /* may be NULL: a furnace's true picture */
};

/* --ref-samples, --ref-variance, --ref-exact and --ref-running. Returns where they end. */
#define REFERENCE_OPTIONS 5
struct cli_option *reference_options(struct reference_settings *settings,
                                     struct cli_option table[REFERENCE_OPTIONS]);
struct cli_option exact_option(struct file_settings *settings);

/* Refuses options that contradict each other, or that no side has a use for. sides_read does this first. */
int sides_check(const parity_question *question, const struct side_settings *settings, struct error *err);

/* It points into itself. */
struct sides {
    parity_question question;       /* with its layers named as the accumulators know them */
    struct accumulator *ref, *test; /* for a furnace, ref is its expected picture or NULL */
    struct model model;
    const char *layers[PARITY_CHANNELS_MAX];
    char lone_layer[PARITY_LAYER_NAME_MAX + 1];
};

/* ctl is needed only to fetch a job. Notes go to settings->files.notes. The caller finishes the sides even
 * after a failure. */
int sides_read(struct sides *sides, const parity_question *question, const struct side_settings *settings,
               struct ctl *ctl, struct error *err);
/* Only the reference, which is a path, or a furnace's expected picture, for a test that is still to be
 * rendered. test_layers is NULL unless they are known already. */
int sides_read_reference(struct sides *sides, const parity_question *question,
                         const struct side_settings *settings, const struct layers *test_layers,
                         struct error *err);
void sides_finish(struct sides *sides);

/* The steps of sides_read, for a caller that pushes the files itself. */
struct file_settings sides_reference_files(struct sides *sides, const struct side_settings *settings);
struct file_settings sides_test_files(struct sides *sides, const struct side_settings *settings);
/* A job or a state file, which comes before any pictures. Any other operand leaves *side alone. */
int sides_read_stored(struct sides *sides, const char *operand, struct ctl *ctl, struct accumulator **side,
                      struct error *err);
void sides_name_layers(struct sides *sides);
/* The question as the sides that have been read so far can answer it. More files can still be read. */
parity_question sides_question(struct sides *sides);
/* If the question names no layer, one side holds just a named one, and the other side's files have a layer of
 * that name: asks for it, since their main picture is another thing. */
void sides_follow_lone_layer(struct sides *sides, const struct layers *held, const char *files);

/* Whether this side's noise is worked out from the other's sample counts. False for NULL. */
bool needs_true_counts(const struct accumulator *side);

#endif
