/* The list of jobs, from the loop's own copy of each status. It never waits, so the page also takes it for a
 * sign of life. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "daemon/http/arguments.h"
#include "report/result.h"

struct listing {
    const char *match, *roster;
    uint32_t limit;
    bool by_activity;
};

static int option_order(const char *text, void *by_activity, struct error *err)
{
    *(bool *)by_activity = strcmp(text, "activity") == 0;
    return *(bool *)by_activity || strcmp(text, "name") == 0
               ? PARITY_OK
               : error_set(err, PARITY_EINVAL, "expected name or activity, not '%s'", text);
}

/* A job whose every push was refused has no time, and is the one to see. */
static double activity_time(const parity_status *status)
{
    return !isnan(status->last_push) ? status->last_push : status->nonfinite ? INFINITY : 0;
}

static int latest_first(const void *a, const void *b)
{
    const parity_status *x = &(*(const struct job *const *)a)->status,
                        *y = &(*(const struct job *const *)b)->status;
    double ours = activity_time(x), theirs = activity_time(y);
    return ours == theirs ? strcmp(x->job, y->job) : ours > theirs ? -1 : 1;
}

static void add_status(json_t *reply, const char *key, const struct job *job)
{
    parity_status status = job_status(job);
    double until_stall = status_seconds_until_stall(&status);
    json_array_append_new(json_object_get(reply, key), status_json(&status));
    if (until_stall > 0 && isfinite(until_stall) && !status.sealed)
        json_object_set_new(json_object_get(reply, "streaming"), status.job, json_true());
}

static void add_matches(json_t *reply, const struct job **jobs, size_t count, const struct listing *listing)
{
    size_t matched = 0;
    for (size_t i = 0; i < count; i++)
        if (strcasestr(jobs[i]->status.job, listing->match))
            jobs[matched++] = jobs[i];
    if (listing->by_activity)
        qsort(jobs, matched, sizeof(const struct job *), latest_first);
    for (size_t i = 0; i < MIN(matched, MIN(listing->limit, LIMIT_HTTP_LIST)); i++)
        add_status(reply, "jobs", jobs[i]);
    json_object_set_new(reply, "matched", json_integer((json_int_t)matched));
}

/* Every name, but only for one who lacks them: `known` is the tag of those that it has. */
static void add_roster(json_t *reply, const struct job **jobs, size_t count, const char *known)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = XXH64(jobs[i]->status.job, strlen(jobs[i]->status.job), hash);
    char tag[24];
    snprintf(tag, sizeof tag, "%" PRIx64, hash);
    json_object_set_new(reply, "roster", json_string(tag));
    if (strcmp(tag, known) == 0)
        return;
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(names, json_string(jobs[i]->status.job));
    json_object_set_new(reply, "names", names);
}

enum MHD_Result route_jobs(const struct exchange *exchange)
{
    const struct job_table *table = &exchange->http->server->jobs;
    struct listing listing = {"", NULL, LIMIT_HTTP_LIST};
    const char *sides[2] = {"", ""};
    const struct cli_option known[] = {
        {"match", NULL, option_text, &listing.match},
        {"order", NULL, option_order, &listing.by_activity},
        {"limit", NULL, option_u32, &listing.limit},
        {"roster", NULL, option_text, &listing.roster},
        {"ref", NULL, option_text, &sides[0]},
        {"test", NULL, option_text, &sides[1]},
        {NULL},
    };
    struct error err = {0};
    if (arguments_read(exchange, known, &err))
        return reply_error(exchange, &err);
    const struct job **jobs = calloc(table->count + 1, sizeof(const struct job *));
    if (!jobs)
        return MHD_NO;
    size_t count = 0;
    for (size_t i = 0; i < table->count; i++)
        if (table->items[i]->exists)
            jobs[count++] = table->items[i];

    json_t *reply = json_pack("{sssIsbs[]s[]s{}}", "version", PARITY_VERSION, "total", (json_int_t)count,
                              "busy", snapshots_are_pending(exchange->http), "jobs", "sides", "streaming");
    if (listing.roster)
        add_roster(reply, jobs, count, listing.roster);
    add_matches(reply, jobs, count, &listing);
    free(jobs);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (job_find(table, sides[i]))
            add_status(reply, "sides", job_find(table, sides[i]));
    return reply_json(exchange, MHD_HTTP_OK, reply);
}
