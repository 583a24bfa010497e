#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/names.h"
#include "client/ctl/ctl.h"

struct search {
    const struct cli_operands *operands;
    bool *matched; /* for each operand */
    json_t *jobs;  /* the names found */
};

/* No job's name holds any of these. */
static bool is_pattern(const char *operand)
{
    return strpbrk(operand, "*?[") != NULL;
}

static int collect(const parity_status *status, void *context)
{
    struct search *search = context;
    bool wanted = false;
    for (int i = 0; i < search->operands->count; i++)
        if (fnmatch(search->operands->words[i], status->job, FNM_NOESCAPE) == 0)
            wanted = search->matched[i] = true;
    if (wanted)
        json_array_append_new(search->jobs, json_string(status->job));
    return 0;
}

static int refuse_unmatched(const char *operand, struct error *err)
{
    if (is_pattern(operand))
        return error_set(err, PARITY_ENOJOB, "no job matches '%s', so nothing was dropped", operand);
    if (check_job_name(operand, err))
        return err->code;
    return error_set(err, PARITY_ENOJOB, "unknown job '%s', so nothing was dropped", operand);
}

/* Every operand must find a job before any is dropped, since a slip cannot be undone. */
static int find_jobs(struct ctl *ctl, json_t *jobs)
{
    struct search search = {&ctl->operands, calloc((size_t)ctl->operands.count, sizeof(bool)), jobs};
    if (!search.matched)
        return error_no_memory(&ctl->err);
    int code = library_error(parity_list_jobs(ctl->client, collect, &search), &ctl->err);
    for (int i = 0; !code && i < ctl->operands.count; i++)
        if (!search.matched[i])
            code = refuse_unmatched(ctl->operands.words[i], &ctl->err);
    free(search.matched);
    return code;
}

static int drop_each(struct ctl *ctl, const json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const char *job = json_string_value(json_array_get(jobs, i));
        int code = parity_drop(ctl->client, job);
        /* One that has gone since it was listed is where the user wants it. */
        if (code != PARITY_ENOJOB && library_error(code, &ctl->err))
            return error_prefix(&ctl->err, "dropped %zu of %zu jobs, and stopped at %s", i,
                                json_array_size(jobs), job);
        if (!ctl->json)
            printf("dropped %s\n", job);
    }
    return PARITY_OK;
}

static enum exit_status drop_several(struct ctl *ctl)
{
    json_t *jobs = json_array();
    bool failed = find_jobs(ctl, jobs) || drop_each(ctl, jobs);
    if (!failed && ctl->json)
        ctl_print_json(ctl, json_pack("{sOsb}", "jobs", jobs, "dropped", true));
    json_decref(jobs);
    return failed ? EXIT_ERROR : EXIT_PASS;
}

static enum exit_status run(struct ctl *ctl)
{
    if (ctl_parse(ctl, NULL, NULL) || ctl_connect(ctl, NULL))
        return EXIT_ERROR;
    const char *job = ctl->operands.words[0];
    if (ctl->operands.count > 1 || is_pattern(job))
        return drop_several(ctl);
    if (library_error(parity_drop(ctl->client, job), &ctl->err))
        return EXIT_ERROR;
    return ctl_done(ctl, json_pack("{sssb}", "job", job, "dropped", true), "dropped %s", job);
}

const struct command command_drop = {
    "drop",
    "JOB|'PATTERN'...",
    "delete jobs",
    "Deletes the jobs from memory and from the state directory, for good. A pattern has *, ? or [...] as in\n"
    "the shell; quote it. If a job is missing or a pattern matches none, nothing is dropped.",
    1,
    INT_MAX,
    run,
};
