#include "client/ctl/farm/waiting.h"

#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/farm/jobs_file.h"
#include "client/ctl/launch/signals.h"
#include "report/result.h"

#define SHORTEST_PAUSE_SECONDS 0.25
#define LONGEST_PAUSE_SECONDS 30.0
#define PAUSE_SHARE 0.05   /* of the time so far: a long run asks little of a shared controller */
#define OUTAGE_SECONDS 900 /* that Slurm may keep failing, as it does while the controller restarts */

/* What changes is rewritten in place on a terminal, and is a new line anywhere else. */
struct progress {
    double start;
    char line[256];
};

static void show_progress(struct progress *progress, struct directory *directory,
                          const struct slurm_queue *queue, uint32_t backlog)
{
    struct survey survey;
    directory_survey(directory, SURVEY_NAMES, &survey);
    uint32_t accounted = survey.wanted + queue->running + queue->waiting + backlog;
    char line[sizeof progress->line];
    snprintf(line, sizeof line, "%u of %u shards saved, %u running, %u waiting, %u failed%s%s%s",
             survey.wanted, directory->shards, queue->running, queue->waiting + backlog,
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
    const char *list = slurm_jobs_text(jobs, &directory->arena);
    /* A lost terminal or pipe is no reason to throw hours of rendering away. */
    if (interruption() == SIGHUP || interruption() == SIGPIPE)
        return error_set(err, PARITY_EIO, "Slurm jobs %s go on; run this again to %s", list,
                         jobs->has_merge ? "wait for them" : "submit the rest");
    if (slurm_cancel(jobs, err))
        return error_prefix(err, "Slurm jobs %s may still be running", list);
    jobs_forget(directory);
    return error_set(err, PARITY_EIO,
                     "interrupted: cancelled Slurm jobs %s; the shards saved so far are kept", list);
}

int jobs_await(const struct submission *submission, struct slurm_jobs *jobs, struct error *err)
{
    struct directory *directory = submission->directory;
    struct progress progress = {.start = clock_monotonic()};
    double last_answer = progress.start;
    for (bool answering = true; !interruption(); pause_after(progress.start)) {
        struct slurm_queue queue;
        struct error outage;
        int code = slurm_look(jobs, &queue, &outage);
        if (!code)
            code = submission_continue(submission, jobs, &queue, &outage);
        bool will_have_room = code == PARITY_ELIMIT && !slurm_queue_is_empty(&queue);
        if (will_have_room) {
            copy_text(queue.reason, sizeof queue.reason, "its queue is full");
        } else if (code) {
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
        if (jobs->has_merge && slurm_queue_is_empty(&queue)) {
            progress_clear();
            jobs_forget(directory);
            return PARITY_OK;
        }
        show_progress(&progress, directory, &queue, submission_backlog(submission, jobs));
    }
    return end_early(directory, jobs, err);
}
