#include "client/ctl/farm/slurm.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"

struct printed {
    char *output, *complaints;
};

/* A user's defaults for these tools could hide the farm's jobs, or make scancel ask questions. */
static char **tool_environment(struct arena *arena)
{
    struct words kept = {0};
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "SQUEUE_", 7) != 0 && strncmp(*entry, "SCANCEL_", 8) != 0)
            words_add(&kept, arena, *entry);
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

static int run_tool(char *const *command, struct printed *printed, struct arena *arena, struct error *err)
{
    int output = memfd_create("output", MFD_CLOEXEC), complaints = memfd_create("complaints", MFD_CLOEXEC);
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&files, complaints, STDERR_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    /* Out of Ctrl-C's reach: an sbatch killed before it prints its id leaves a job that nobody cancels. */
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t child;
    int status = 0;
    int failure = posix_spawnp(&child, command[0], &files, &attributes, command, tool_environment(arena));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    if (!failure)
        waitpid(child, &status, 0);
    *printed = (struct printed){take_text(output, arena), take_text(complaints, arena)};

    if (failure)
        return error_set(err, PARITY_EIO, "cannot run %s: %s%s", command[0], strerror(failure),
                         failure == ENOENT ? "; without Slurm, use 'parityctl shard' and 'parityctl gather'"
                                           : "");
    return status ? error_set(err, PARITY_EIO, "%s failed: %s", command[0], printed->complaints) : PARITY_OK;
}

const char *slurm_job_list(const struct slurm_jobs *jobs, const char *separator, struct arena *arena)
{
    const char *list = "";
    for (size_t i = 0; i < jobs->count; i++)
        list = arena_format(arena, "%s%s%u", list, i ? separator : "", jobs->ids[i]);
    return list;
}

int slurm_submit(char *const *command, struct slurm_jobs *jobs, struct error *err)
{
    struct arena arena = {0};
    struct printed printed;
    int code = run_tool(command, &printed, &arena, err);
    if (!code) {
        /* A site's wrapper may print lines of its own first. */
        const char *newline = strrchr(printed.output, '\n');
        uint32_t id = (uint32_t)strtoul(newline ? newline + 1 : printed.output, NULL, 10);
        if (id)
            jobs->ids[jobs->count++] = id;
        else
            code =
                error_set(err, PARITY_EIO, "sbatch gave no job id: %s%s", printed.output, printed.complaints);
        if (id && printed.complaints[0])
            fprintf(stderr, "%s\n", printed.complaints);
    }
    arena_finish(&arena);
    return code;
}

static void count_task(const char *line, uint32_t merge, struct slurm_queue *queue)
{
    char *state;
    bool is_merge = strtoul(line, &state, 10) == merge;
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
              slurm_job_list(jobs, ",", &arena));
    *queue = (struct slurm_queue){0};
    int code = run_tool(command.items, &printed, &arena, err);
    /* Asked about a single job that it has forgotten, squeue fails. */
    if (code && strstr(printed.complaints, "Invalid job id"))
        code = PARITY_OK;
    for (const char *line; !code && (line = strsep(&printed.output, "\n"));)
        if (line[0] >= '0' && line[0] <= '9')
            count_task(line, jobs->ids[jobs->count - 1], queue);
    arena_finish(&arena);
    return code;
}

bool slurm_queue_is_empty(const struct slurm_queue *queue)
{
    return !queue->waiting && !queue->running && !queue->merge_queued;
}

int slurm_cancel(const struct slurm_jobs *jobs, struct error *err)
{
    struct arena arena = {0};
    struct words command = {0};
    struct printed printed;
    WORDS_ADD(&command, &arena, "scancel", "--quiet");
    /* The merge first, or the end of the arrays would start it. */
    for (size_t i = jobs->count; i-- > 0;)
        words_add(&command, &arena, arena_format(&arena, "%u", jobs->ids[i]));
    int code = jobs->count ? run_tool(command.items, &printed, &arena, err) : PARITY_OK;
    arena_finish(&arena);
    return code;
}
