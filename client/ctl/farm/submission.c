#include "client/ctl/farm/submission.h"

#include <errno.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/util.h"

#define SCRIPT_FILE "task.sh"

int option_sbatch(const char *text, void *target, struct error *err)
{
    static const struct {
        const char *name, *letter, *advice;
    } reserved[] = {
        {"--array", "-a", "use --shards and --at-once"},
        {"--output", "-o", "the logs go into --out"},
        {"--error", "-e", "the logs go into --out"},
        {"--wait", "-W", "farm itself waits"},
        {"--quiet", "-Q", "farm needs the job's id"},
        {"--clusters", "-M", "set SLURM_CLUSTERS, which squeue and scancel read too"},
        {"--wrap", NULL, "give the command after --"},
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
    words_add(&options->words, options->arena, text);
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

/* Such as "--array=0-3,7%2". NULL if this array's shards are all saved. */
static const char *array_option(const struct submission *submission, const struct survey *survey,
                                uint32_t first)
{
    const bool *saved = survey->saved + first;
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
    const char *option = draft_end(&draft, &submission->directory->arena);
    return runs ? option : NULL;
}

/* The later of two options wins, so the user can rename a job but not redirect it. */
static struct words sbatch_command(struct directory *directory, const char *name,
                                   const struct sbatch_options *user, const char *log_pattern)
{
    struct arena *arena = &directory->arena;
    struct words command = {0};
    WORDS_ADD(&command, arena, "sbatch", arena_format(arena, "--job-name=%s", name));
    words_add_list(&command, arena, user->words.items);
    WORDS_ADD(&command, arena, "--parsable", "--open-mode=append", output_option(directory, log_pattern));
    return command;
}

static char **array_command(const struct submission *submission, const char *array, uint32_t first)
{
    struct directory *directory = submission->directory;
    struct arena *arena = &directory->arena;
    struct words command = sbatch_command(directory, "parity-shard", &submission->for_shards,
                                          arena_format(arena, "shard-%u%%3a.log", first / ARRAY_TASKS));
    WORDS_ADD(&command, arena, array, directory_file(directory, SCRIPT_FILE),
              arena_format(arena, "%u", first));
    return command.items;
}

/* With afterok, one failed shard would leave the merge unrun and unheard of. */
static char **merge_command(const struct submission *submission, const char *after)
{
    struct directory *directory = submission->directory;
    struct arena *arena = &directory->arena;
    const struct sbatch_options *user =
        submission->for_merge.words.count ? &submission->for_merge : &submission->for_shards;
    struct words command = sbatch_command(directory, "parity-merge", user, MERGE_LOG);
    if (after[0])
        words_add(&command, arena, arena_format(arena, "--dependency=afterany:%s", after));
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
        "exec \"$2\" shard --index \"$1\" --shards %u --out \"$3\"%s -- %s\n",
        parityctl, out, shards, submission->allow_nonfinite ? " --allow-nonfinite" : "", shards,
        plan->has_seed ? arena_format(arena, " --seed %u", plan->seed) : "",
        words_quoted(plan->command, arena));
    return PARITY_OK;
}

/* Fills lines if that is not NULL, and otherwise submits. */
static int make_jobs(const struct submission *submission, const struct survey *survey,
                     struct slurm_jobs *jobs, struct words *lines, struct error *err)
{
    struct arena *arena = &submission->directory->arena;
    for (uint32_t first = 0; first < submission->directory->shards; first += ARRAY_TASKS) {
        const char *array = array_option(submission, survey, first);
        char **command = array ? array_command(submission, array, first) : NULL;
        if (command && lines)
            words_add(lines, arena, words_quoted(command, arena));
        else if (command && slurm_submit(command, jobs, err))
            return err->code;
    }
    if (!lines)
        return slurm_submit(merge_command(submission, slurm_job_list(jobs, ":", arena)), jobs, err);
    words_add(lines, arena, words_quoted(merge_command(submission, lines->count ? "JOB_ID" : ""), arena));
    return PARITY_OK;
}

int submission_describe(const struct submission *submission, const struct survey *survey, struct words *lines,
                        struct error *err)
{
    return make_jobs(submission, survey, NULL, lines, err);
}

int submission_send(const struct submission *submission, const struct survey *survey, struct slurm_jobs *jobs,
                    struct error *err)
{
    struct directory *directory = submission->directory;
    const char *script;
    *jobs = (struct slurm_jobs){0};
    if (submission_script(submission, &script, err))
        return err->code;
    /* An earlier try's last words must not pass for this one's. */
    unlink(directory_file(directory, MERGE_LOG));
    for (uint32_t shard = 0; shard < directory->shards; shard++)
        if (!survey->saved[shard])
            rename(shard_file(directory, shard, ".log"), shard_file(directory, shard, ".old.log"));
    if (!atomic_file_write(directory_file(directory, SCRIPT_FILE), script, strlen(script), err) &&
        !make_jobs(submission, survey, jobs, NULL, err))
        return PARITY_OK;
    struct error also;
    if (slurm_cancel(jobs, &also))
        fprintf(stderr, "parityctl: %s\n", also.message);
    return err->code;
}
