#include <inttypes.h>

#include "client/ctl/ctl.h"
#include "report/result.h"

static enum exit_status run(struct ctl *ctl)
{
    bool replace = false;
    const struct cli_option options[] = {
        {"replace", NULL, option_bool, &replace, "take the place of an existing job"}, {NULL}};
    if (ctl_parse(ctl, options, NULL) || ctl_connect(ctl, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    parity_status status = {.size = sizeof status};
    if (library_error(parity_load(ctl->client, job, path, replace ? PARITY_LOAD_REPLACE : 0), &ctl->err) ||
        library_error(parity_get_status(ctl->client, job, &status), &ctl->err))
        return EXIT_ERROR;
    return ctl_done(ctl, status_json(&status), "loaded %s: %ux%u, %" PRIu64 " spp", job, status.width,
                    status.height, status.samples);
}

const struct command command_load = {
    "load",
    "JOB IN.parity [--replace]",
    "make a job from a state file",
    "The job goes on from where the file left off, and takes pushes unless it was sealed.",
    2,
    2,
    run,
};
