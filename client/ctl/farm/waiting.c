#include "client/ctl/farm/waiting.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/check/files.h"
#include "client/ctl/check/process.h"
#include "report/result.h"

#define JOBS_FILE "jobs.json"
#define SHORTEST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 30.0
#define PAUSE_SHARE 0.05   /* of the time so far: a long run asks little of a shared controller */
#define OUTAGE_SECONDS 900 /* that squeue may keep failing, as it does while the controller restarts */

int jobs_record(struct directory *directory, const struct slurm_jobs *jobs, struct error *err)
{
    json_t *record = json_pack("{sIs[]}", "shards", (json_int_t)directory->shards, "jobs");
    for (size_t i = 0; i < jobs->count; i++)
        json_array_append_new(json_object_get(record, "jobs"), json_integer(jobs->ids[i]));
    int code = write_json_file(directory_file(directory, JOBS_FILE), record, err);
    json_decref(record);
    return code;
}

int jobs_recall(struct directory *directory, struct slurm_jobs *jobs, struct error *err)
{
    json_t *record;
    if (record_read(directory_file(directory, JOBS_FILE), &record, err))
        return err->code;
    const json_t *ids = json_object_get(record, "jobs");
    long long shards = json_integer_value(json_object_get(record, "shards"));
    jobs->count = MIN(json_array_size(ids), SLURM_JOBS_MAX);
    for (size_t i = 0; i < jobs->count; i++)
        jobs->ids[i] = (uint32_t)json_integer_value(json_array_get(ids, i));
    json_decref(record);

    struct slurm_queue queue = {0};
    if (jobs->count && slurm_look(jobs, &queue, err))
        return err->code;
    if (slurm_queue_is_empty(&queue))
        jobs->count = 0;
    else if (shards != directory->shards)
        return error_set(
            err, PARITY_EEXIST,
            "an earlier run's jobs are still at work in %s; wait for them with --shards %lld, or "
            "'scancel %s'",
            directory->path, shards, slurm_job_list(jobs, " ", &directory->arena));
    return PARITY_OK;
}

/* What changes is rewritten in place on a terminal, and is a new line anywhere else. */
struct progress {
    double start;
    char line[256];
};

static void show_progress(struct progress *progress, struct directory *directory,
                          const struct slurm_queue *queue)
{
    struct survey survey;
    directory_survey(directory, SURVEY_NAMES, &survey);
    uint32_t accounted = survey.wanted + queue->running + queue->waiting;
    char line[sizeof progress->line];
    snprintf(line, sizeof line, "%u of %u shards saved, %u running, %u waiting, %u failed%s%s%s",
             survey.wanted, directory->shards, queue->running, queue->waiting,
             directory->shards - MIN(accounted, directory->shards), queue->merge_running ? "; merging" : "",
             queue->reason[0] ? "; Slurm says: " : "", queue->reason);
    struct duration elapsed = duration(clock_monotonic() - progress->start);
    if (is_terminal(stderr))
        progress_show("[%s] %s", elapsed.text, line);
    else if (strcmp(line, progress->line) != 0)
        fprintf(stderr, "[%s] %s\n", elapsed.text, line);
    copy_text(progress->line, sizeof progress->line, line);
}

static void pause_after(double start)
{
    double now = clock_monotonic();
    double until = now + MIN(MAX((now - start) * PAUSE_SHARE, SHORTEST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS);
    while (!interruption() && clock_monotonic() < until)
        usleep(50000);
}

static int end_early(struct directory *directory, const struct slurm_jobs *jobs, struct error *err)
{
    const char *list = slurm_job_list(jobs, " ", &directory->arena);
    /* A lost terminal or pipe is no reason to throw hours of rendering away. */
    if (interruption() == SIGHUP || interruption() == SIGPIPE)
        return error_set(err, PARITY_EIO, "Slurm jobs %s go on; run this again to wait for them", list);
    if (slurm_cancel(jobs, err))
        return error_prefix(err, "Slurm jobs %s may still be running", list);
    unlink(directory_file(directory, JOBS_FILE));
    return error_set(err, PARITY_EIO,
                     "interrupted: cancelled Slurm jobs %s; the shards saved so far are kept", list);
}

int jobs_await(struct directory *directory, const struct slurm_jobs *jobs, struct error *err)
{
    struct progress progress = {.start = clock_monotonic()};
    double last_answer = progress.start;
    for (bool answering = true; !interruption(); pause_after(progress.start)) {
        struct slurm_queue queue;
        struct error outage;
        if (slurm_look(jobs, &queue, &outage)) {
            progress_clear();
            if (clock_monotonic() - last_answer > OUTAGE_SECONDS)
                return error_set(err, outage.code, "the jobs may go on; run this again to wait for them: %s",
                                 outage.message);
            if (answering)
                fprintf(stderr, "parityctl: will try again: %s\n", outage.message);
            answering = false;
            continue;
        }
        answering = true;
        last_answer = clock_monotonic();
        if (slurm_queue_is_empty(&queue)) {
            progress_clear();
            unlink(directory_file(directory, JOBS_FILE));
            return PARITY_OK;
        }
        show_progress(&progress, directory, &queue);
    }
    return end_early(directory, jobs, err);
}
