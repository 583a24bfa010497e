#include "base/names.h"
#include "client/ctl/ctl.h"

static enum exit_status run(struct ctl *ctl)
{
    char url[256 + 2 * (PARITY_NAME_MAX + 8)];
    if (ctl_parse(ctl, NULL, NULL) || ctl_connect(ctl, NULL) ||
        library_error(parity_dashboard_url(ctl->client, url, sizeof url), &ctl->err))
        return EXIT_ERROR;
    for (int i = 0; i < ctl->operands.count; i++) {
        const char *job = ctl->operands.words[i];
        const char *key = ctl->operands.count == 1 ? "job" : i == 0 ? "ref" : "test";
        /* A valid name needs no escaping in a URL. */
        if (check_job_name(job, &ctl->err))
            return EXIT_ERROR;
        snprintf(url + strlen(url), sizeof url - strlen(url), "&%s=%s", key, job);
    }
    return ctl_done(ctl, json_pack("{ss}", "url", url), "%s", url);
}

const struct command command_dashboard = {
    "dashboard",
    "[JOB | REF TEST]",
    "print the URL of the live dashboard",
    "Needs a daemon that was started with --http 127.0.0.1:PORT. With jobs, the URL opens on them.\n"
    "It holds a token that shows every job's picture, and that changes when the daemon restarts.",
    0,
    2,
    run,
};
