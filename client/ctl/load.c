#include <inttypes.h>

#include "client/ctl/operand.h"
#include "report/result.h"
#include "store/state.h"

/* A daemon that is older than the file may still be able to hold its job. */
static int load(parity_client *client, const char *job, const char *path, unsigned flags, struct error *err)
{
    struct accumulator *accumulator = NULL;
    int code = library_error(parity_load(client, job, path, flags), err);
    if (code != PARITY_EVERSION)
        return code;
    if (state_read_path(path, &accumulator, err))
        return err->code;
    code = job_store(client, job, accumulator, flags, err);
    accumulator_destroy(accumulator);
    return code ? error_prefix(err, "cannot load %s", path) : PARITY_OK;
}

static enum exit_status run(struct ctl *ctl)
{
    bool replace = false;
    const struct cli_option options[] = {
        {"replace", NULL, option_bool, &replace, "take the place of an existing job"}, {NULL}};
    if (ctl_parse(ctl, options, NULL) || ctl_connect(ctl, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0], *path = ctl->operands.words[1];
    parity_status status = {.size = sizeof status};
    if (load(ctl->client, job, path, replace ? PARITY_LOAD_REPLACE : 0, &ctl->err) ||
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
