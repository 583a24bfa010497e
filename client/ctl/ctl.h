/* What every parityctl command shares. A command is one file that defines a struct command. */
#ifndef PARITY_CTL_CTL_H
#define PARITY_CTL_CTL_H

#include "base/layers.h"
#include "cli/options.h"
#include "parity.h"
#include "report/json.h"

enum exit_status {
    EXIT_PASS = PARITY_PASS,
    EXIT_FAIL = PARITY_FAIL,
    EXIT_ERROR = 2,
    EXIT_UNDECIDED = PARITY_UNDECIDED,
};

struct ctl {
    const struct command *command;
    int argc;
    char **argv;
    const char *socket; /* NULL: the default rule */
    bool json, verbose;
    struct cli_operands operands; /* set by ctl_parse */
    parity_client *client;        /* set by ctl_connect; closed for the command */
    json_t *notes;                /* on the files read so far; what a command leaves unshown goes to stderr */
    int unsure_status;            /* if not 0, the exit status in place of undecided and of an error */
    struct error err;             /* printed for a command that returns EXIT_ERROR */
};

struct command {
    const char *name;
    const char *usage;   /* what follows the name; one line for each form */
    const char *summary; /* a few words, for the list of commands */
    const char *details; /* paragraphs for --help */
    int min_operands, max_operands;
    enum exit_status (*run)(struct ctl *ctl);
};

/* Parses the command's options (either table may be NULL) with --socket, --json and --help, which exits. */
int ctl_parse(struct ctl *ctl, const struct cli_option *options, const struct cli_option *more_options);
/* For a command that prints verdicts. */
struct cli_option verbose_option(bool *verbose);

/* Sets ctl->client, unless it is set already. options may be NULL; its socket is the command's. */
int ctl_connect(struct ctl *ctl, const parity_options *options);
/* Puts the message of a libparity call that failed into err. Returns its code. */
int library_error(int code, struct error *err);
/* Leaves them empty on a failure. */
int job_layers(parity_client *client, const char *job, struct layers *layers, struct error *err);
/* Prints a result, which it releases, with the notes. */
void ctl_print_json(const struct ctl *ctl, json_t *object);
/* Says that a command is done: as `object`, which it releases, or as a line of text. */
enum exit_status ctl_done(const struct ctl *ctl, json_t *object, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
