/* parityctl shard: what one task of a farm does. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/util.h"
#include "client/ctl/ctl.h"
#include "client/ctl/farm/plan.h"
#include "client/ctl/launch/feed.h"
#include "client/ctl/launch/private_daemon.h"
#include "client/ctl/launch/seeds.h"
#include "client/ctl/launch/signals.h"
#include "store/state.h"

#define NO_INDEX UINT32_MAX
#define SECONDS_TO_OBEY_A_SIGNAL 10
#define POLL_MICROSECONDS 20000

struct shard {
    struct directory directory;
    struct plan plan;
    uint32_t index;
    const char *job, *path;
    const char *output; /* where the command may write batches */
    parity_status status;
    bool already_saved;
};

/* A requeued task finds its own work. */
static int look_for_saved(struct shard *shard, struct error *err)
{
    struct state_place place;
    if (is_missing(shard->path))
        return PARITY_OK;
    if (state_open(shard->path, &place, err))
        return err->code;
    struct error damage;
    int code = state_scan(place, &shard->status, &(uint64_t){0}, &damage);
    close(place.fd);
    if (code && code != PARITY_EFORMAT)
        return error_set(err, code, "%s: %s", shard->path, damage.message);
    shard->already_saved = !code && shard->status.batches > 0;
    if (!shard->already_saved) {
        fprintf(stderr, "parityctl: setting %s aside: %s\n", shard->path,
                code ? damage.message : "it is empty");
        shard_set_aside(&shard->directory, shard->index);
    }
    return PARITY_OK;
}

static void set_environment(struct shard *shard, const char *socket)
{
    struct arena *arena = &shard->directory.arena;
    setenv("PARITY_SOCKET", socket, true);
    setenv("PARITY_JOB", shard->job, true);
    setenv("PARITY_OUTPUT", shard->output, true);
    setenv("PARITY_SHARD", arena_format(arena, "%u", shard->index), true);
    setenv("PARITY_SHARDS", arena_format(arena, "%u", shard->directory.shards), true);
    setenv("PARITY_SEED", arena_format(arena, "%u", seed_in_series(shard->plan.seed, shard->index)), true);
}

static int check_not_stopped(struct error *err)
{
    return interruption() ? error_set(err, PARITY_EIO, "stopped by a signal (%s)", strsignal(interruption()))
                          : PARITY_OK;
}

static int await_exit(pid_t child)
{
    int status = 0;
    double deadline = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (interruption() && deadline == 0) {
            kill(child, interruption());
            deadline = clock_monotonic() + SECONDS_TO_OBEY_A_SIGNAL;
        } else if (interruption() && clock_monotonic() > deadline) {
            kill(child, SIGKILL);
        }
        usleep(POLL_MICROSECONDS);
    }
    return status;
}

/* It shares this process's group and output, where a farm manager looks for them. With --json, stdout is
 * kept for the one object. */
static int run_command(char *const *command, bool json, struct error *err)
{
    pid_t child;
    int failure = spawn_program(&child, command, environ,
                                (struct spawning){json ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO});
    if (failure)
        return error_set(err, PARITY_EIO, "cannot run %s: %s", command[0], strerror(failure));

    int status = await_exit(child);
    /* A renderer may exit 0 when told to stop, with its work half done. */
    if (check_not_stopped(err))
        return err->code;
    if (WIFSIGNALED(status))
        return error_set(err, PARITY_EIO, "%s was killed by signal %d (%s)", command[0], WTERMSIG(status),
                         strsignal(WTERMSIG(status)));
    if (WEXITSTATUS(status) != 0)
        return error_set(err, PARITY_EIO, "%s exited with status %d", command[0], WEXITSTATUS(status));
    return PARITY_OK;
}

/* That it neither streamed nor wrote is for check_not_empty to say. */
static int collect_files(struct ctl *ctl, struct shard *shard)
{
    struct launch launch = {"command", .known.values[PLACE_OUTPUT] = shard->output};
    struct feed feed = {ctl->client, .job = shard->job, .launch = &launch};
    struct error trouble;
    if (feed_count(&feed, &trouble) != PARITY_ENOJOB)
        return PARITY_OK;
    shard->plan.files.notes = ctl->notes;
    int code = feed_collect(&feed, &shard->plan.files, false, &trouble);
    if (code)
        return code == PARITY_ENOJOB ? PARITY_OK : error_set(&ctl->err, code, "%s", trouble.message);
    return plan_settle_reading(&shard->plan, &shard->directory, &ctl->err);
}

static int note_first_job(const parity_status *status, void *name)
{
    copy_text(name, PARITY_NAME_MAX + 1, status->job);
    return true;
}

static int check_not_empty(struct shard *shard, parity_client *client, struct error *err)
{
    const char *program = shard->plan.command[0];
    int code = parity_get_status(client, shard->job, &shard->status);
    if (code && code != PARITY_ENOJOB)
        return library_error(code, err);
    if (!code && shard->status.batches > 0)
        return PARITY_OK;
    if (!code && shard->status.nonfinite)
        return error_set(err, PARITY_ENONFINITE, "every push of %s held NaN or Inf", program);
    char other[PARITY_NAME_MAX + 1] = "";
    if (code && !parity_list_jobs(client, note_first_job, other) && other[0])
        return error_set(err, PARITY_ENOJOB, "%s pushed to the job '%s'; it must push to $PARITY_JOB",
                         program, other);
    return error_set(err, PARITY_ENOJOB,
                     "%s pushed nothing; it must push to $PARITY_JOB at $PARITY_SOCKET, "
                     "or write EXR or PFM batches into $PARITY_OUTPUT",
                     program);
}

static int save(struct shard *shard, parity_client *client, struct error *err)
{
    struct atomic_file file;
    if (atomic_file_open(&file, shard->path, err))
        return err->code;
    /* The plan again, since the directory may have been begun afresh during the render. */
    if (library_error(parity_save_fd(client, shard->job, file.fd), err) || check_not_stopped(err) ||
        plan_check(&shard->plan, &shard->directory, err)) {
        atomic_file_abandon(&file);
        return error_prefix(err, "cannot save %s", shard->path);
    }
    return atomic_file_commit(&file, err);
}

static int render_beside_daemon(struct ctl *ctl, struct shard *shard)
{
    struct error *err = &ctl->err;
    struct private_daemon daemon;
    if (private_daemon_start(&daemon, err))
        return err->code;
    set_environment(shard, daemon.socket);
    ctl->socket = daemon.socket;
    bool failed = run_command(shard->plan.command, ctl->json, err) || ctl_connect(ctl, NULL) ||
                  collect_files(ctl, shard) || check_not_empty(shard, ctl->client, err) ||
                  save(shard, ctl->client, err);
    parity_close(ctl->client);
    ctl->client = NULL;
    ctl->socket = NULL;
    private_daemon_stop(&daemon);
    return failed ? err->code : PARITY_OK;
}

static int render(struct ctl *ctl, struct shard *shard)
{
    interruption_catch();
    if (directory_retire_merge(&shard->directory, &ctl->err) ||
        make_work_folder(temporary_folder(), "parity-shard", &shard->directory.arena, &shard->output,
                         &ctl->err))
        return ctl->err.code;
    int code = render_beside_daemon(ctl, shard);
    remove_tree(shard->output);
    return code;
}

static enum exit_status run_shard(struct ctl *ctl, struct shard *shard)
{
    struct error *err = &ctl->err;
    struct directory *directory = &shard->directory;
    if (plan_take_command(&shard->plan, &ctl->operands, err) || directory_open(directory, err))
        return EXIT_ERROR;
    if (shard->index >= directory->shards) {
        error_format(err, PARITY_EINVAL, "give --index I, from 0 to %u", directory->shards - 1);
        return EXIT_ERROR;
    }
    shard->job = arena_format(&directory->arena, "shard-%u", shard->index);
    shard->path = shard_file(directory, shard->index, STATE_SUFFIX);
    if (directory_create(directory, err) || plan_settle(&shard->plan, directory, err) ||
        look_for_saved(shard, err) || (!shard->already_saved && render(ctl, shard)))
        return EXIT_ERROR;

    json_t *object =
        json_pack("{sIsosIsIsIsb}", "shard", (json_int_t)shard->index, "path", json_text(shard->path), "seed",
                  (json_int_t)seed_in_series(shard->plan.seed, shard->index), "batches",
                  (json_int_t)shard->status.batches, "samples", (json_int_t)shard->status.samples, "rendered",
                  !shard->already_saved);
    return ctl_done(ctl, object, "shard %u %s %s: %" PRIu64 " spp", shard->index,
                    shard->already_saved ? "was already saved as" : "is saved as", shard->path,
                    shard->status.samples);
}

static enum exit_status run(struct ctl *ctl)
{
    struct shard shard = {.index = NO_INDEX, .status.size = sizeof shard.status};
    const struct cli_option own[] = {
        {"index", "I", option_u32, &shard.index, "which shard to render, from 0"},
        {NULL},
    };
    enum exit_status status = ctl_parse(ctl, own, plan_options(&shard.plan, &shard.directory))
                                  ? EXIT_ERROR
                                  : run_shard(ctl, &shard);
    arena_finish(&shard.directory.arena);
    return status;
}

const struct command command_shard = {
    "shard",
    "--index I --shards N --out DIR -- COMMAND...",
    "render one shard, for any farm manager",
    "Runs COMMAND beside a private parityd, with PARITY_SOCKET, PARITY_JOB, PARITY_OUTPUT, PARITY_SHARD,\n"
    "PARITY_SHARDS and PARITY_SEED set. It pushes to the job, or writes EXR or PFM batches into the folder\n"
    "PARITY_OUTPUT. If it succeeds, they are saved in DIR, whole or not at all. A shard that is there\n"
    "already is left alone, so a retry is always safe. 'parityctl gather' merges the shards.",
    1,
    INT_MAX,
    run,
};
