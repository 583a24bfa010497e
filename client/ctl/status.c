#include <stdlib.h>

#include "base/clock.h"
#include "client/ctl/operand.h"
#include "report/result.h"

struct listing {
    parity_status *jobs;
    size_t count;
};

static int collect(const parity_status *status, void *context)
{
    struct listing *listing = context;
    listing->jobs[listing->count++] = *status;
    return listing->count == LIMIT_JOBS;
}

static void print_listing(const struct ctl *ctl, const struct listing *listing)
{
    if (ctl->json) {
        json_t *jobs = json_array();
        for (size_t i = 0; i < listing->count; i++)
            json_array_append_new(jobs, status_json(&listing->jobs[i]));
        json_print(json_pack("{so}", "jobs", jobs));
        return;
    }
    size_t width = strlen("JOB");
    for (size_t i = 0; i < listing->count; i++)
        width = MAX(width, strlen(listing->jobs[i].job));
    if (listing->count)
        status_print_heading(stdout, palette_for(stdout), (int)width);
    else
        puts("No jobs yet. A renderer's first push, or 'parityctl push', creates one.");
    for (size_t i = 0; i < listing->count; i++)
        status_print_row(stdout, &listing->jobs[i], (int)width);
}

static int list_jobs(struct ctl *ctl)
{
    if (ctl_connect(ctl, NULL))
        return ctl->err.code;
    struct listing listing = {calloc(LIMIT_JOBS, sizeof(parity_status)), 0};
    if (!listing.jobs)
        return error_no_memory(&ctl->err);
    int code = library_error(parity_list_jobs(ctl->client, collect, &listing), &ctl->err);
    if (!code)
        print_listing(ctl, &listing);
    free(listing.jobs);
    return code;
}

static int read_status(struct ctl *ctl, const char *operand, const struct file_settings *files,
                       parity_status *status)
{
    if (!operand_is_path(operand)) {
        if (!ctl_connect(ctl, NULL) &&
            !library_error(parity_get_status(ctl->client, operand, status), &ctl->err))
            return PARITY_OK;
        operand_hint(operand, &ctl->err);
        return ctl->err.code;
    }
    struct accumulator *accumulator = NULL;
    if (operand_read(ctl, operand, files, &accumulator))
        return ctl->err.code;
    accumulator_status(accumulator, status);
    accumulator_destroy(accumulator);
    status->idle_seconds = clock_wall() - status->last_push;
    /* The end of a long path says more than its start. */
    copy_text(status->job, sizeof status->job,
              operand + strlen(operand) - MIN(strlen(operand), PARITY_NAME_MAX));
    return PARITY_OK;
}

static enum exit_status run(struct ctl *ctl)
{
    struct file_settings files = {0};
    struct cli_option options[FILE_OPTIONS];
    parity_status status = {.size = sizeof status};
    file_options(&files, options);
    if (ctl_parse(ctl, options, NULL))
        return EXIT_ERROR;
    if (ctl->operands.count == 0)
        return list_jobs(ctl) ? EXIT_ERROR : EXIT_PASS;
    if (read_status(ctl, ctl->operands.words[0], &files, &status))
        return EXIT_ERROR;
    if (ctl->json)
        json_print(status_json(&status));
    else
        status_print(stdout, palette_for(stdout), &status);
    return EXIT_PASS;
}

const struct command command_status = {
    "status",
    "[JOB|FILE.parity|DIR]",
    "show a job, or list them all",
    "Shows size, samples, sources, rate, mean, noise and the time since the last push. Noise is a\n"
    "pixel's RMS standard error over the picture's mean.",
    0,
    1,
    run,
};
