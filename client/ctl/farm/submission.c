#include "client/ctl/farm/submission.h"

#include <errno.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"
#include "client/ctl/farm/jobs_file.h"

#define SCRIPT_FILE "task.sh"

int option_sbatch(const char *text, void *target, struct error *err)
{
    static const struct {
        const char *name, *letter, *advice;
    } reserved[] = {
        {"--array", "-a", "use --shards and --at-once"}, {"--output", "-o", "the logs go into --out"},
        {"--error", "-e", "the logs go into --out"},     {"--wait", "-W", "farm itself waits"},
        {"--quiet", "-Q", "farm needs the job's id"},    {"--wrap", NULL, "give the command after --"},
        {"--test-only", NULL, "use --dry-run"},
    };
    size_t length = strcspn(text, "= ");
    if (text[0] != '-' || text[length] == ' ' || strspn(text, "-") == length)
        return error_set(err, PARITY_EINVAL,
                         "expected one option as one word, such as --time=2:00:00, not '%s'", text);
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if ((length == strlen(reserved[i].name) && strncmp(text, reserved[i].name, length) == 0) ||
            (reserved[i].letter && strncmp(text, reserved[i].letter, 2) == 0))
            return error_set(err, PARITY_EINVAL, "%s cannot be passed on: %s", reserved[i].name,
                             reserved[i].advice);
    struct sbatch_options *options = target;
    static const char *const cluster_options[] = {"--clusters=", "--cluster=", "-M"};
    for (size_t i = 0; i < COUNT_OF(cluster_options); i++) {
        size_t start = strlen(cluster_options[i]);
        if (strncmp(text, cluster_options[i], MIN(start, strlen(text))) != 0)
            continue;
        if (strlen(text) <= start)
            return error_set(err, PARITY_EINVAL, "give the cluster in the same word: --clusters=NAME");
        options->cluster_option = text;
        options->clusters = text + start;
        return PARITY_OK;
    }
    words_add(&options->words, options->arena, text);
    return PARITY_OK;
}

int submission_check(const struct submission *submission, struct error *err)
{
    const char *shards = submission->for_shards.clusters, *merge = submission->for_merge.clusters;
    if (merge && (!shards || strcmp(merge, shards) != 0))
        return error_set(
            err, PARITY_EINVAL,
            "the merge can wait for shards only on their own cluster; name it with --sbatch alone");
    return PARITY_OK;
}

/* Slurm's own messages, such as a time limit's, join the script's log. Its patterns cannot hold a backslash.
 */
static const char *output_option(struct directory *directory, const char *pattern)
{
    if (strchr(directory->path, '\\'))
        return "--output=/dev/null";
    struct arena *arena = &directory->arena;
    return arena_format(arena, "--output=%s%s", percents_doubled(directory_file(directory, ""), arena),
                        pattern);
}

static uint32_t count_missing(const struct submission *submission, uint32_t first, uint32_t end)
{
    uint32_t missing = 0;
    for (uint32_t shard = first; shard < MIN(end, submission->directory->shards); shard++)
        missing += !submission->survey.saved[shard];
    return missing;
}

/* Such as "--array=0-3,7%2". */
static const char *array_option(const struct submission *submission, uint32_t first)
{
    const bool *saved = submission->survey.saved + first;
    uint32_t tasks = MIN(ARRAY_TASKS, submission->directory->shards - first), runs = 0;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    for (uint32_t task = 0; task < tasks; task++) {
        if (saved[task])
            continue;
        if (task == 0 || saved[task - 1])
            fprintf(out, "%s%u", runs++ ? "," : "--array=", task);
        else if (task + 1 == tasks || saved[task + 1])
            fprintf(out, "-%u", task);
    }
    if (submission->at_once)
        fprintf(out, "%%%u", submission->at_once);
    return draft_end(&draft, &submission->directory->arena);
}

/* The later of two options wins, so the user can rename a job but not redirect it. */
static struct words sbatch_command(const struct submission *submission, const char *name,
                                   const struct sbatch_options *user, const struct slurm_jobs *jobs,
                                   const char *log_pattern)
{
    struct directory *directory = submission->directory;
    struct arena *arena = &directory->arena;
    struct words command = {0};
    WORDS_ADD(&command, arena, "sbatch", arena_format(arena, "--job-name=%s", name));
    words_add_list(&command, arena, user->words.items);
    /* Given several clusters, sbatch would choose anew for each job. */
    if (!jobs->count && submission->for_shards.cluster_option)
        words_add(&command, arena, submission->for_shards.cluster_option);
    slurm_add_cluster(&command, jobs, arena);
    WORDS_ADD(&command, arena, "--parsable", "--open-mode=append", output_option(directory, log_pattern));
    return command;
}

static char **array_command(const struct submission *submission, const struct slurm_jobs *jobs,
                            uint32_t first)
{
    struct directory *directory = submission->directory;
    struct arena *arena = &directory->arena;
    struct words command = sbatch_command(submission, "parity-shard", &submission->for_shards, jobs,
                                          arena_format(arena, "shard-%u%%3a.log", first / ARRAY_TASKS));
    WORDS_ADD(&command, arena, array_option(submission, first), directory_file(directory, SCRIPT_FILE),
              arena_format(arena, "%u", first));
    return command.items;
}

/* With afterok, one failed shard would leave the merge unrun and unheard of. */
static char **merge_command(const struct submission *submission, const struct slurm_jobs *jobs,
                            const char *after)
{
    struct directory *directory = submission->directory;
    struct arena *arena = &directory->arena;
    const struct sbatch_options *user = submission->for_merge.words.count || submission->for_merge.clusters
                                            ? &submission->for_merge
                                            : &submission->for_shards;
    struct words command = sbatch_command(submission, "parity-merge", user, jobs, MERGE_LOG);
    if (after[0])
        words_add(&command, arena, arena_format(arena, "--dependency=afterany%s", after));
    WORDS_ADD(&command, arena, directory_file(directory, SCRIPT_FILE), "merge");
    return command.items;
}

/* COMMAND is quoted into the script: as the script's arguments, sbatch would drop a lone colon from it.
 * The script sets no variable, which could change one that COMMAND inherits. */
int submission_script(const struct submission *submission, const char **script, struct error *err)
{
    struct arena *arena = &submission->directory->arena;
    char program[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", program, sizeof program - 1) < 0)
        return error_set(err, PARITY_EIO, "cannot find parityctl's own path: %s", strerror(errno));
    uint32_t shards = submission->directory->shards;
    const struct plan *plan = submission->plan;
    const char *out = word_quoted(submission->directory->path, arena);
    const char *parityctl = word_quoted(program, arena);
    *script = arena_format(
        arena,
        "#!/bin/sh\n"
        "# Slurm runs this for parityctl farm, with \"merge\" or the first shard of a job array.\n"
        "set -- \"$1\" %s %s\n"
        "if [ \"$1\" = merge ]; then\n"
        "    exec >>\"$3/" MERGE_LOG "\" 2>&1\n"
        "    exec \"$2\" gather --shards %u --out \"$3\"%s\n"
        "fi\n"
        "set -- $(($1 + SLURM_ARRAY_TASK_ID)) \"$2\" \"$3\"\n"
        "exec >>\"$3/shard-$(printf %%04d \"$1\").log\" 2>&1\n"
        "exec \"$2\" shard --index \"$1\" --shards %u --out \"$3\"%s%s -- %s\n",
        parityctl, out, shards, submission->allow_nonfinite ? " --allow-nonfinite" : "", shards,
        plan->has_seed ? arena_format(arena, " --seed %u", plan->seed) : "",
        plan->file_options.count ? arena_format(arena, " %s", words_quoted(plan->file_options.items, arena))
                                 : "",
        words_quoted(plan->command, arena));
    return PARITY_OK;
}

struct words submission_describe(const struct submission *submission)
{
    struct arena *arena = &submission->directory->arena;
    const struct slurm_jobs none = {0};
    struct words lines = {0};
    for (uint32_t first = 0; first < submission->directory->shards; first += ARRAY_TASKS)
        if (count_missing(submission, first, first + ARRAY_TASKS))
            words_add(&lines, arena, words_quoted(array_command(submission, &none, first), arena));
    words_add(&lines, arena,
              words_quoted(merge_command(submission, &none, lines.count ? ":JOB_ID" : ""), arena));
    return lines;
}

uint32_t submission_backlog(const struct submission *submission, const struct slurm_jobs *jobs)
{
    return count_missing(submission, jobs->next_shard, LIMIT_SHARDS);
}

/* It waits only for arrays that are still in the queue: Slurm may have forgotten the others. */
static int submit_merge(const struct submission *submission, struct slurm_jobs *jobs,
                        struct slurm_queue *queue, struct error *err)
{
    const char *after = "";
    for (size_t i = 0; i < jobs->count; i++)
        if (queue->holds[i])
            after = arena_format(&submission->directory->arena, "%s:%u", after, jobs->ids[i]);
    if (slurm_submit(merge_command(submission, jobs, after), jobs, err))
        return err->code;
    jobs->has_merge = queue->merge_queued = true;
    jobs_record(submission->directory, jobs);
    return PARITY_OK;
}

int submission_continue(const struct submission *submission, struct slurm_jobs *jobs,
                        struct slurm_queue *queue, struct error *err)
{
    while (!jobs->has_merge) {
        if (!submission_backlog(submission, jobs))
            return submit_merge(submission, jobs, queue, err);
        uint32_t first = jobs->next_shard, tasks = count_missing(submission, first, first + ARRAY_TASKS);
        if (queue->waiting + queue->running + tasks > LIMIT_QUEUED_SHARDS)
            break;
        if (tasks && slurm_submit(array_command(submission, jobs, first), jobs, err))
            return err->code;
        jobs->next_shard += ARRAY_TASKS;
        if (tasks) {
            queue->waiting += tasks;
            queue->holds[jobs->count - 1] = true;
            jobs_record(submission->directory, jobs);
        }
    }
    return PARITY_OK;
}

int submission_begin(const struct submission *submission, struct slurm_jobs *jobs, struct error *err)
{
    struct directory *directory = submission->directory;
    const char *script;
    if (submission_script(submission, &script, err))
        return err->code;
    /* An earlier try's last words must not pass for this one's. */
    unlink(directory_file(directory, MERGE_LOG));
    for (uint32_t shard = 0; shard < directory->shards; shard++)
        if (!submission->survey.saved[shard])
            rename(shard_file(directory, shard, ".log"), shard_file(directory, shard, ".old.log"));
    if (atomic_file_write(directory_file(directory, SCRIPT_FILE), script, strlen(script), err))
        return err->code;
    int code = submission_continue(submission, jobs, &(struct slurm_queue){0}, err);
    /* The farm's own tasks will make room as they end. */
    if (!code || (code == PARITY_ELIMIT && jobs->count))
        return PARITY_OK;
    struct error also;
    if (slurm_cancel(jobs, &also))
        fprintf(stderr, "parityctl: %s\n", also.message);
    else
        jobs_forget(directory);
    return code;
}
