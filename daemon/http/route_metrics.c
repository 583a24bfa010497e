/* Prometheus's text format. It needs no token, so it has counts and nothing of what a picture shows. */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "daemon/http/routes.h"

/* A reply is reused for this many times as long as it took to write, so scrapes cannot occupy the loop. */
#define REUSE_FACTOR 19

#define COUNT(member) offsetof(parity_status, member), false
#define REAL(member) offsetof(parity_status, member), true

static const struct job_metric {
    const char *name, *type, *help;
    size_t offset;
    bool real;
} job_metrics[] = {
    {"job_pushes_total", "counter", "Pushes applied.", COUNT(batches)},
    {"job_samples_total", "counter", "Samples per pixel.", COUNT(samples)},
    {"job_nonfinite_pushes_total", "counter", "Pushes refused for NaN or Inf.", COUNT(nonfinite)},
    {"job_repeated_pushes_total", "counter", "Pushes equal to an earlier one.", COUNT(repeated)},
    {"job_reloads_total", "counter", "Returns to memory after an eviction.", COUNT(reloads)},
    {"job_sources", "gauge", "Clients that have pushed.", COUNT(sources)},
    {"job_noise_ratio", "gauge", "A pixel's RMS standard error over the picture's mean.", REAL(noise)},
    {"job_last_push_timestamp_seconds", "gauge", "When the last push was applied.", REAL(last_push)},
};

static void write_heading(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP parity_%s %s\n# TYPE parity_%s %s\n", name, help, name, type);
}

static void write_daemon(FILE *out, const struct server *server)
{
    size_t jobs = 0, loaded = 0, unsaved = 0;
    for (size_t i = 0; i < server->jobs.count; i++) {
        const struct job *job = server->jobs.items[i];
        jobs += job->exists;
        loaded += job->exists && job->charged;
        unsaved += job_is_unsaved(server, job);
    }
    const struct {
        const char *name, *help;
        size_t value;
    } gauges[] = {
        {"jobs", "Jobs, in memory or on disk.", jobs},
        {"jobs_in_memory", "Jobs whose pixels are in memory.", loaded},
        {"jobs_unsaved", "Jobs that changed since their last checkpoint.", unsaved},
        {"connections", "Clients on the Unix socket.", server->connection_count},
        {"tasks", "Pushes, questions and checkpoints that wait or run.", server->scheduler.unfinished},
        {"memory_used_bytes", "Memory charged to the budget.", server->memory.used},
        {"memory_limit_bytes", "The memory budget.", server->config.memory_limit},
    };
    write_heading(out, "build_info", "gauge", "The daemon's version, as a label.");
    fputs("parity_build_info{version=\"" PARITY_VERSION "\"} 1\n", out);
    for (size_t i = 0; i < COUNT_OF(gauges); i++) {
        write_heading(out, gauges[i].name, "gauge", gauges[i].help);
        fprintf(out, "parity_%s %zu\n", gauges[i].name, gauges[i].value);
    }
}

/* The label is not `job`, which Prometheus sets itself. A valid job name needs no escaping. */
static void write_jobs(FILE *out, const struct job_table *jobs, const struct job_metric *metric)
{
    write_heading(out, metric->name, metric->type, metric->help);
    for (size_t i = 0; i < jobs->count; i++) {
        const struct job *job = jobs->items[i];
        const void *member = (const char *)&job->status + metric->offset;
        double value = metric->real ? *(const double *)member : (double)*(const uint64_t *)member;
        if (job->exists && isfinite(value))
            fprintf(out, "parity_%s{name=\"%s\"} %.17g\n", metric->name, job->status.job, value);
    }
}

static struct MHD_Response *write_metrics(const struct server *server)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write_daemon(out, server);
    for (size_t i = 0; i < COUNT_OF(job_metrics); i++)
        write_jobs(out, &server->jobs, &job_metrics[i]);
    struct MHD_Response *response =
        fclose(out) == 0 ? MHD_create_response_from_buffer(size, text, MHD_RESPMEM_MUST_COPY) : NULL;
    free(text);
    return reply_prepare(response, "text/plain; version=0.0.4; charset=utf-8");
}

enum MHD_Result route_metrics(const struct exchange *exchange)
{
    struct http *http = exchange->http;
    double start = clock_monotonic();
    if (start >= http->metrics_until) {
        if (http->metrics)
            MHD_destroy_response(http->metrics);
        http->metrics = write_metrics(http->server);
        http->metrics_until = start + (1 + REUSE_FACTOR) * (clock_monotonic() - start);
    }
    return http->metrics ? MHD_queue_response(exchange->connection, MHD_HTTP_OK, http->metrics) : MHD_NO;
}
