/* Renders a question's sides round by round, until there is a verdict or a limit. A round is one batch of
 * each side that is not ahead. Several commands run at once, but their batches count in order, so the answer
 * does not depend on how many. */
#ifndef PARITY_LAUNCH_ROUNDS_H
#define PARITY_LAUNCH_ROUNDS_H

#include "client/ctl/launch/inquiry.h"
#include "client/ctl/launch/renderer.h"

#define DEFAULT_EXTENSION "exr"

struct round_settings {
    uint64_t most, jobs;
    double timeout;       /* seconds in all */
    double batch_timeout; /* 0: by how long the others took */
    uint32_t seed;
    const char *extension;
    bool may_despair; /* stop once only a better stored reference could bring a verdict nearer */
};

/* An option_parser into that extension, with or without its dot. */
int option_extension(const char *text, void *target, struct error *err);

enum ending {
    ENDING_NONE,
    ENDING_VERDICT,
    ENDING_BATCHES,
    ENDING_REFERENCE,
    ENDING_TIMEOUT,
    ENDING_INTERRUPTED,
    ENDING_ERROR,
};

struct rounds {
    struct round_settings settings;
    const struct side_settings *files; /* with notes */
    struct sides *sides;               /* with the question, and all that is not rendered here */
    struct renderer ref, test;         /* the caller fills in their models */
    const char *folder;                /* for the pictures */
    parity_result *result;             /* NULL: it asks nothing */
    void (*show)(void *context);       /* is called often */
    void *context;

    uint64_t done;
    double started, elapsed;
    bool has_result;
    parity_question asked; /* for that result */
    enum ending ending;
    struct batch *latest[2]; /* the reference's and the test's, as far as they were gathered */
    struct batch *culprit;   /* of an error, if one of those is */

    struct arena arena;
    struct inquiry inquiry;
    struct batch *first, *last, *unstarted; /* the queue */
    uint64_t planned;                       /* rounds */
    size_t queued;
};

/* The error is about the earlier batches of *unfit's side. rounds_finish must follow in any case. */
int rounds_prepare(struct rounds *rounds, const struct renderer **unfit, struct error *err);
/* No command is running when it returns. */
int rounds_run(struct rounds *rounds, struct error *err);
/* Whether, by the latest result, a pass needs more of a reference that is not being rendered. */
bool rounds_need_better_reference(const struct rounds *rounds);
/* Why there is no verdict, such as "stopped at the limit of 8 batches". */
const char *rounds_ending_words(struct rounds *rounds);
void rounds_finish(struct rounds *rounds);

#endif
