#include "client/ctl/farm/slurm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "client/ctl/launch/process.h"

struct printed {
    char *output, *complaints;
};

/* A user's defaults for these tools could hide the farm's jobs, or make scancel ask questions. Only the first
 * job's cluster is for the environment to choose. */
static char **tool_environment(const struct slurm_jobs *jobs, struct arena *arena)
{
    static const char *const hidden[] = {"SQUEUE_", "SCANCEL_", "SBATCH_CLUSTERS=", "SLURM_CLUSTERS="};
    struct words kept = {0};
    for (char **entry = environ; *entry; entry++) {
        bool keep = true;
        for (size_t i = 0; jobs->count && i < COUNT_OF(hidden); i++)
            keep &= strncmp(*entry, hidden[i], strlen(hidden[i])) != 0;
        if (keep)
            words_add(&kept, arena, *entry);
    }
    return kept.items;
}

static char *take_text(int fd, struct arena *arena)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = arena_allocate(arena, (size_t)MAX(size, 0) + 1);
    ssize_t count = pread(fd, text, (size_t)MAX(size, 0), 0);
    while (count > 0 && text[count - 1] == '\n')
        text[--count] = '\0';
    close(fd);
    return text;
}

static int run_tool(char *const *command, const struct slurm_jobs *jobs, struct printed *printed,
                    struct arena *arena, struct error *err)
{
    int output = memfd_create("output", MFD_CLOEXEC), complaints = memfd_create("complaints", MFD_CLOEXEC);
    pid_t child;
    int status = 0;
    /* An sbatch that Ctrl-C killed before it printed its id would leave a job that nobody cancels. */
    int failure = spawn_program(&child, command, tool_environment(jobs, arena),
                                (struct spawning){output, complaints, .detached = true});
    if (!failure)
        waitpid(child, &status, 0);
    *printed = (struct printed){take_text(output, arena), take_text(complaints, arena)};

    if (failure)
        return error_set(err, PARITY_EIO, "cannot run %s: %s%s", command[0], strerror(failure),
                         failure == ENOENT ? "; without Slurm, use 'parityctl shard' and 'parityctl gather'"
                                           : "");
    return status ? error_set(err, PARITY_EIO, "%s failed: %s", command[0], printed->complaints) : PARITY_OK;
}

static const char *id_list(const struct slurm_jobs *jobs, const char *separator, struct arena *arena)
{
    const char *list = "";
    for (size_t i = 0; i < jobs->count; i++)
        list = arena_format(arena, "%s%s%u", list, i ? separator : "", jobs->ids[i]);
    return list;
}

const char *slurm_default_cluster(void)
{
    const char *name = getenv("SLURM_CLUSTERS");
    return name ? name : "";
}

const char *slurm_jobs_text(const struct slurm_jobs *jobs, struct arena *arena)
{
    return arena_format(arena, "%s%s%s", id_list(jobs, " ", arena), jobs->cluster[0] ? " on cluster " : "",
                        jobs->cluster);
}

void slurm_add_cluster(struct words *command, const struct slurm_jobs *jobs, struct arena *arena)
{
    if (jobs->cluster[0])
        words_add(command, arena, arena_format(arena, "--clusters=%s", jobs->cluster));
}

/* sbatch prints "ID" or "ID;CLUSTER". A site's wrapper may print lines of its own first. */
static int add_job(const struct printed *printed, struct slurm_jobs *jobs, struct error *err)
{
    char *newline = strrchr(printed->output, '\n'), *rest;
    uint32_t id = (uint32_t)strtoul(newline ? newline + 1 : printed->output, &rest, 10);
    if (!id)
        return error_set(err, PARITY_EIO, "sbatch gave no job id: %s%s", printed->output,
                         printed->complaints);
    if (!jobs->count)
        copy_text(jobs->cluster, sizeof jobs->cluster, rest[0] == ';' ? rest + 1 : slurm_default_cluster());
    jobs->ids[jobs->count++] = id;
    if (printed->complaints[0])
        fprintf(stderr, "%s\n", printed->complaints);
    return PARITY_OK;
}

int slurm_submit(char *const *command, struct slurm_jobs *jobs, struct error *err)
{
    if (jobs->count == SLURM_JOBS_MAX)
        return error_set(err, PARITY_EFORMAT, "the record of the farm's jobs lists too many");
    struct arena arena = {0};
    struct printed printed;
    int code = run_tool(command, jobs, &printed, &arena, err);
    if (!code)
        code = add_job(&printed, jobs, err);
    /* Its words for MaxJobCount, and for a user's or a QOS's MaxSubmitJobs. */
    else if (strstr(printed.complaints, "temporarily") || strstr(printed.complaints, "MaxSubmit"))
        code = err->code = PARITY_ELIMIT;
    arena_finish(&arena);
    return code;
}

static void count_task(const char *line, const struct slurm_jobs *jobs, struct slurm_queue *queue)
{
    char *state;
    unsigned long id = strtoul(line, &state, 10);
    for (size_t i = 0; i < jobs->count; i++)
        queue->holds[i] |= id == jobs->ids[i];
    bool is_merge = jobs->has_merge && id == jobs->ids[jobs->count - 1];
    bool waiting = strncmp(state, " PD ", 4) == 0;
    if (is_merge) {
        queue->merge_queued = true;
        queue->merge_running = !waiting;
    } else {
        ++*(waiting ? &queue->waiting : &queue->running);
    }
    if (waiting && strcmp(state + 4, "None") != 0 && (!is_merge || strcmp(state + 4, "Dependency") != 0))
        copy_text(queue->reason, sizeof queue->reason, state + 4);
}

int slurm_look(const struct slurm_jobs *jobs, struct slurm_queue *queue, struct error *err)
{
    struct arena arena = {0};
    struct words command = {0};
    struct printed printed;
    WORDS_ADD(&command, &arena, "squeue", "--noheader", "--all", "--array", "--format=%F %t %r", "--jobs",
              id_list(jobs, ",", &arena));
    slurm_add_cluster(&command, jobs, &arena);
    *queue = (struct slurm_queue){0};
    int code = run_tool(command.items, jobs, &printed, &arena, err);
    /* Asked about a single job that it has forgotten, squeue fails. */
    if (code && strstr(printed.complaints, "Invalid job id"))
        code = PARITY_OK;
    for (const char *line; !code && (line = strsep(&printed.output, "\n"));)
        if (line[0] >= '0' && line[0] <= '9')
            count_task(line, jobs, queue);
    arena_finish(&arena);
    return code;
}

bool slurm_queue_is_empty(const struct slurm_queue *queue)
{
    return !queue->waiting && !queue->running && !queue->merge_queued;
}

static char **cancel_command(const struct slurm_jobs *jobs, struct arena *arena)
{
    struct words command = {0};
    WORDS_ADD(&command, arena, "scancel", "--quiet");
    slurm_add_cluster(&command, jobs, arena);
    /* The merge first, or the end of the arrays would start it. */
    for (size_t i = jobs->count; i-- > 0;)
        words_add(&command, arena, arena_format(arena, "%u", jobs->ids[i]));
    return command.items;
}

int slurm_cancel(const struct slurm_jobs *jobs, struct error *err)
{
    struct arena arena = {0};
    struct printed printed;
    int code = jobs->count ? run_tool(cancel_command(jobs, &arena), jobs, &printed, &arena, err) : PARITY_OK;
    arena_finish(&arena);
    return code;
}

const char *slurm_cancel_line(const struct slurm_jobs *jobs, struct arena *arena)
{
    return words_quoted(cancel_command(jobs, arena), arena);
}
