#include "client/ctl/ctl.h"

static enum exit_status run(struct ctl *ctl)
{
    bool undo = false;
    const struct cli_option options[] = {{"undo", NULL, option_bool, &undo, "take pushes again"}, {NULL}};
    if (ctl_parse(ctl, options, NULL) || ctl_connect(ctl, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0];
    if (library_error(parity_seal(ctl->client, job, !undo), &ctl->err))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{sssb}", "job", job, "sealed", !undo), "%s %s",
                    undo ? "unsealed" : "sealed", job);
}

const struct command command_seal = {
    "seal",
    "JOB [--undo]",
    "close a job to further pushes",
    "Protects a finished reference from a stray push. The seal travels with save and load.",
    1,
    1,
    run,
};
