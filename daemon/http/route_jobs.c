/* The list of jobs, from the loop's own copy of each status. */
#include "daemon/http/routes.h"
#include "report/result.h"

enum MHD_Result route_jobs(const struct exchange *exchange)
{
    const struct job_table *table = &exchange->http->server->jobs;
    const char *match = http_argument(exchange, "match");
    json_t *jobs = json_array();
    json_int_t total = 0, matched = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct job *job = table->items[i];
        total += job->exists;
        if (!job->exists || (match && !strcasestr(job->status.job, match)) || ++matched > LIMIT_HTTP_LIST)
            continue;
        parity_status status = job_status(job);
        json_array_append_new(jobs, status_json(&status));
    }
    return reply_json(
        exchange, MHD_HTTP_OK,
        json_pack("{sssIsIso}", "version", PARITY_VERSION, "total", total, "matched", matched, "jobs", jobs));
}
