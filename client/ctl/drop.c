#include "client/ctl/ctl.h"

static enum exit_status run(struct ctl *ctl)
{
    if (ctl_parse(ctl, NULL, NULL) || ctl_connect(ctl, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0];
    if (library_error(parity_drop(ctl->client, job), &ctl->err))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{sssb}", "job", job, "dropped", true), "dropped %s", job);
}

const struct command command_drop = {
    "drop", "JOB", "delete a job", "Deletes the job from memory and from the state directory, for good.", 1,
    1,      run,
};
