#include "client/ctl/farm/jobs_file.h"

#include <unistd.h>

#include "base/util.h"
#include "client/ctl/launch/files.h"
#include "report/json.h"
#include "report/terminal.h"

#define JOBS_FILE "jobs.json"

void jobs_record(struct directory *directory, const struct slurm_jobs *jobs)
{
    json_t *record = json_pack("{sIsos[]}", "shards", (json_int_t)directory->shards, "cluster",
                               json_text(jobs->cluster), "jobs");
    for (size_t i = 0; i < jobs->count; i++)
        json_array_append_new(json_object_get(record, "jobs"), json_integer(jobs->ids[i]));
    if (!jobs->has_merge)
        json_object_set_new(record, "next_shard", json_integer(jobs->next_shard));
    struct error err;
    if (write_json_file(directory_file(directory, JOBS_FILE), record, &err)) {
        progress_clear();
        fprintf(stderr, "parityctl: warning: %s\n", err.message);
    }
    json_decref(record);
}

/* The first release wrote neither "cluster" nor "next_shard". */
static void decode(const json_t *record, struct slurm_jobs *jobs)
{
    const json_t *ids = json_object_get(record, "jobs"), *next = json_object_get(record, "next_shard");
    const char *cluster = json_string_value(json_object_get(record, "cluster"));
    *jobs = (struct slurm_jobs){.count = MIN(json_array_size(ids), SLURM_JOBS_MAX), .has_merge = !next};
    jobs->next_shard = next ? (uint32_t)MIN((uint64_t)json_integer_value(next), LIMIT_SHARDS) : LIMIT_SHARDS;
    for (size_t i = 0; i < jobs->count; i++)
        jobs->ids[i] = (uint32_t)json_integer_value(json_array_get(ids, i));
    copy_text(jobs->cluster, sizeof jobs->cluster, cluster ? cluster : slurm_default_cluster());
}

int jobs_recall(struct directory *directory, struct slurm_jobs *jobs, struct error *err)
{
    json_t *record;
    if (record_read(directory_file(directory, JOBS_FILE), &record, err))
        return err->code;
    long long shards = json_integer_value(json_object_get(record, "shards"));
    decode(record, jobs);
    json_decref(record);

    struct slurm_queue queue = {0};
    if (jobs->count && slurm_look(jobs, &queue, err))
        return err->code;
    if (slurm_queue_is_empty(&queue))
        *jobs = (struct slurm_jobs){0};
    else if (shards != directory->shards)
        return error_set(
            err, PARITY_EEXIST,
            "an earlier run's jobs are still at work in %s; wait for them with --shards %lld, or '%s'",
            directory->path, shards, slurm_cancel_line(jobs, &directory->arena));
    return PARITY_OK;
}

void jobs_forget(struct directory *directory)
{
    unlink(directory_file(directory, JOBS_FILE));
}
