/* parityctl farm: has Slurm render the shards that a directory lacks and merge them, then judges the result.
 */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/util.h"
#include "client/ctl/farm/jobs_file.h"
#include "client/ctl/farm/outcome.h"
#include "client/ctl/farm/submission.h"
#include "client/ctl/farm/waiting.h"
#include "client/ctl/judge.h"
#include "client/ctl/launch/files.h"
#include "client/ctl/launch/signals.h"
#include "client/ctl/question.h"
#include "report/result.h"
#include "store/state.h"

struct farm {
    struct directory directory;
    struct plan plan;
    struct submission submission;
    struct question_settings settings;
    struct side_settings sides;
    const char *ref, *map_path;
    bool dry_run, wants_verdict;
    int lock;
    json_t *outcome;
};

/* Without a question, exit 0 would look like a pass. */
static int refuse_idle_options(const struct words *given, struct error *err)
{
    for (size_t i = 0; i < given->count; i++)
        if (strstr(given->items[i], "--allow-nonfinite=") != given->items[i])
            return error_set(err, PARITY_EINVAL, "%.*s is for a verdict, which needs --ref or --expected",
                             (int)strcspn(given->items[i], "="), given->items[i]);
    return PARITY_OK;
}

static int parse(struct ctl *ctl, struct farm *farm)
{
    struct submission *submission = &farm->submission;
    const struct cli_option own[] = {
        {"sbatch", "OPTION", option_sbatch, &submission->for_shards,
         "pass this to sbatch; give it once for each"},
        {"merge-sbatch", "OPTION", option_sbatch, &submission->for_merge,
         "the same for the merge (default: the shards')"},
        {"at-once", "N", option_u32, &submission->at_once, "run no more shards than this at a time"},
        {"dry-run", NULL, option_bool, &farm->dry_run, "print what would be submitted, and change nothing"},
        {"ref", "REF", option_text, &farm->ref,
         "compare the result with this state file, folder, picture or job"},
        verbose_option(&ctl->verbose),
        {NULL},
    };
    struct cli_option of_verdict[1 + REFERENCE_OPTIONS] = {
        {"map", "OUT.png", option_text, &farm->map_path, "draw the verdict's heat map"},
    };
    reference_options(&farm->sides.ref, of_verdict + 1);
    struct arena *arena = &farm->directory.arena;
    struct words asked = {0};
    const struct cli_option *question =
        options_noted(arena, OPTIONS_JOIN(arena, of_verdict, farm->settings.table), &asked);
    if (ctl_parse(ctl, OPTIONS_JOIN(arena, plan_options(&farm->plan, &farm->directory), own, question),
                  NULL) ||
        plan_take_command(&farm->plan, &ctl->operands, &ctl->err) || submission_check(submission, &ctl->err))
        return ctl->err.code;
    /* The layers that are read from a shard's files are the ones to judge. */
    farm->settings.question.layers = farm->plan.files.layers;
    farm->settings.question.layer_count = farm->plan.files.layer_count;
    farm->settings.question.all_layers = farm->plan.files.all_layers;
    submission->allow_nonfinite = farm->settings.question.allow_nonfinite;
    farm->wants_verdict = farm->ref || !isnan(farm->settings.question.expected[0]);
    return farm->wants_verdict ? PARITY_OK : refuse_idle_options(&asked, &ctl->err);
}

static int check_reference(struct ctl *ctl, const struct farm *farm)
{
    const parity_question *question = &farm->settings.question;
    struct sides sides = {*question};
    int code = operand_is_path(farm->ref)
                   ? sides_read_reference(&sides, question, &farm->sides, NULL, &ctl->err)
                   : operand_read(ctl, farm->ref, &farm->sides.files, &sides.ref);
    if (!code && question->method == PARITY_REGRESSION && sides.ref->root_weights.count == 0)
        code = error_set(&ctl->err, PARITY_EINVAL,
                         "the regression method compares batches, and %s is a finished picture or was saved "
                         "by release 0.1.0; use --method sequential",
                         farm->ref);
    for (uint32_t i = 0; !code && i < question->layer_count; i++)
        if (layers_look_up(sides.ref->layers, sides.question.layers[i]) < 0 &&
            (question->layer_count > 1 || !layers_are_plain(sides.ref->layers)))
            code = error_set(&ctl->err, PARITY_EMISMATCH, "%s has no one layer called '%s'; it has %s",
                             farm->ref, question->layers[i], layers_named(sides.ref->layers).text);
    sides_finish(&sides);
    parity_close(ctl->client); /* its daemon may be restarted before the render ends */
    ctl->client = NULL;
    return code;
}

/* A mistake in the question should show now, and not after the render. */
static int check_question(struct ctl *ctl, struct farm *farm)
{
    const char *merged = directory_file(&farm->directory, MERGED_FILE);
    if (question_settings_complete(&farm->settings, farm->ref, merged, &ctl->err) ||
        sides_check(&farm->settings.question, &farm->sides, &ctl->err))
        return ctl->err.code;
    if (!farm->ref)
        return PARITY_OK;
    if (strcmp(canonical_path(farm->ref, &farm->directory.arena), merged) == 0)
        return error_set(&ctl->err, PARITY_EINVAL, "--ref is this farm's own result; choose another --out");
    return check_reference(ctl, farm);
}

/* Where the file system has no locks, the record of the jobs still keeps a second run from submitting. */
static int lock_directory(struct farm *farm, struct error *err)
{
    const char *path = directory_file(&farm->directory, "lock");
    farm->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (farm->lock < 0)
        return error_set(err, PARITY_EIO, "cannot write %s: %s", path, strerror(errno));
    if (flock(farm->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return error_set(err, PARITY_EEXIST, "another parityctl farm is at work in %s", farm->directory.path);
    return PARITY_OK;
}

/* The same command may since have got a rebuilt renderer or an edited scene. */
static void warn_of_newer_files(struct farm *farm)
{
    struct stat status;
    time_t oldest = 0;
    for (uint32_t shard = 0; shard < farm->directory.shards; shard++)
        if (farm->submission.survey.saved[shard] &&
            stat(shard_file(&farm->directory, shard, STATE_SUFFIX), &status) == 0)
            oldest = oldest ? MIN(oldest, status.st_mtime) : status.st_mtime;
    for (char **word = farm->plan.command; oldest && *word; word++) {
        const char *path = word == farm->plan.command ? find_program(*word, &farm->directory.arena) : *word;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mtime > oldest)
            fprintf(stderr,
                    "parityctl: warning: %s is newer than shards that are kept; if it changes the picture, "
                    "choose another --out\n",
                    path);
    }
}

static bool has_shards(const struct farm *farm)
{
    return farm->submission.survey.wanted + farm->submission.survey.beyond > 0;
}

static enum exit_status describe(struct ctl *ctl, struct farm *farm)
{
    const char *script;
    directory_survey(&farm->directory, SURVEY_HEADERS, &farm->submission.survey);
    if ((has_shards(farm) && plan_check(&farm->plan, &farm->directory, &ctl->err)) ||
        submission_script(&farm->submission, &script, &ctl->err))
        return EXIT_ERROR;
    struct words lines = submission_describe(&farm->submission);
    json_t *missing = json_array(), *commands = json_array();
    for (uint32_t shard = 0; shard < farm->directory.shards; shard++)
        if (!farm->submission.survey.saved[shard])
            json_array_append_new(missing, json_integer(shard));
    if (!ctl->json)
        printf("%s\n# That is task.sh, which these submit, at most %u shards at a time:\n", script,
               LIMIT_QUEUED_SHARDS);
    for (size_t i = 0; i < lines.count; i++) {
        json_array_append_new(commands, json_text(lines.items[i]));
        if (!ctl->json)
            puts(lines.items[i]);
    }
    return ctl_done(ctl,
                    json_pack("{sIsososo}", "shards", (json_int_t)farm->directory.shards, "missing", missing,
                              "commands", commands, "script", json_text(script)),
                    "# would render %u of %u shards; nothing was submitted",
                    farm->directory.shards - farm->submission.survey.wanted, farm->directory.shards);
}

static int submit(struct farm *farm, struct slurm_jobs *jobs, struct error *err)
{
    struct directory *directory = &farm->directory;
    if (plan_replace(&farm->plan, directory, has_shards(farm), err) || directory_retire_merge(directory, err))
        return err->code;
    directory_sweep(directory);
    warn_of_newer_files(farm);
    if (submission_begin(&farm->submission, jobs, err))
        return err->code;
    fprintf(stderr, "%u of %u shards to render in %s (Slurm jobs %s)\n",
            directory->shards - farm->submission.survey.wanted, directory->shards, directory->path,
            slurm_jobs_text(jobs, &directory->arena));
    if (!jobs->has_merge)
        fputs("the rest are submitted as Slurm has room, so leave this running\n", stderr);
    return PARITY_OK;
}

static int rejoin(struct farm *farm, const struct slurm_jobs *jobs, struct error *err)
{
    const char *list = slurm_jobs_text(jobs, &farm->directory.arena);
    if (plan_check(&farm->plan, &farm->directory, err))
        return error_prefix(err, "Slurm jobs %s are still at work", list);
    fprintf(stderr, "waiting for an earlier run in %s (Slurm jobs %s)\n", farm->directory.path, list);
    return PARITY_OK;
}

static int find_or_submit(struct farm *farm, struct slurm_jobs *jobs, struct error *err)
{
    if (jobs_recall(&farm->directory, jobs, err))
        return err->code;
    directory_survey(&farm->directory, SURVEY_HEADERS, &farm->submission.survey);
    return jobs->count ? rejoin(farm, jobs, err) : submit(farm, jobs, err);
}

/* Only the merge's own record shows success: what Slurm says of the jobs does not. */
static int read_outcome(struct farm *farm, struct error *err)
{
    struct directory *directory = &farm->directory;
    directory_survey(directory, SURVEY_NAMES, &farm->submission.survey);
    if (record_read(directory_file(directory, OUTCOME_FILE), &farm->outcome, err))
        return err->code;
    if (farm->outcome)
        return PARITY_OK;
    farm->outcome = outcome_create(directory);
    outcome_add_missing(farm->outcome, directory, &farm->submission.survey);
    if (outcome_failed(farm->outcome))
        return PARITY_OK;
    return error_set(err, PARITY_EIO,
                     "every shard is saved, but the merge did not finish; see %s, and run this again",
                     directory_file(directory, MERGE_LOG));
}

static int render_and_merge(struct farm *farm, struct error *err)
{
    struct slurm_jobs jobs = {0};
    struct sigaction before[2];
    sigaction(SIGINT, NULL, &before[0]);
    sigaction(SIGTERM, NULL, &before[1]);
    interruption_catch();
    bool failed = directory_create(&farm->directory, err) || lock_directory(farm, err) ||
                  find_or_submit(farm, &jobs, err) || jobs_await(&farm->submission, &jobs, err) ||
                  plan_check(&farm->plan, &farm->directory, err) || read_outcome(farm, err);
    sigaction(SIGINT, &before[0], NULL);
    sigaction(SIGTERM, &before[1], NULL);
    return failed ? err->code : PARITY_OK;
}

static enum exit_status judge(struct ctl *ctl, struct farm *farm)
{
    const parity_question *question = &farm->settings.question;
    parity_result result = {.size = sizeof result};
    if (judge_operands(ctl, question, &farm->sides, farm->map_path, &result))
        return EXIT_ERROR;
    if (ctl->json)
        json_object_update_new(farm->outcome, result_json(&result));
    outcome_report(ctl, farm->outcome);
    return ctl->json ? (enum exit_status)result.verdict : judge_report(ctl, question, &result);
}

static enum exit_status run_farm(struct ctl *ctl, struct farm *farm)
{
    if (parse(ctl, farm) || directory_open(&farm->directory, &ctl->err) ||
        (farm->wants_verdict && check_question(ctl, farm)))
        return EXIT_ERROR;
    if (farm->dry_run)
        return describe(ctl, farm);
    if (render_and_merge(farm, &ctl->err))
        return EXIT_ERROR;
    outcome_print_trouble(farm->outcome);
    return farm->wants_verdict && !outcome_failed(farm->outcome) ? judge(ctl, farm)
                                                                 : outcome_report(ctl, farm->outcome);
}

static enum exit_status run(struct ctl *ctl)
{
    struct farm farm = {.lock = -1};
    struct sbatch_options none = {.arena = &farm.directory.arena};
    farm.submission = (struct submission){&farm.directory, &farm.plan, none, none};
    farm.sides.files.notes = ctl->notes;
    question_settings_init(&farm.settings);
    enum exit_status status = run_farm(ctl, &farm);
    if (farm.lock >= 0)
        close(farm.lock);
    json_decref(farm.outcome);
    question_settings_finish(&farm.settings);
    arena_finish(&farm.directory.arena);
    if (interruption() && ctl->err.code) {
        progress_clear();
        interruption_obey(ctl->err.message);
    }
    return status;
}

const struct command command_farm = {
    "farm",
    "--shards N --out DIR [--ref REF | --expected X] -- COMMAND...",
    "render a reference in shards, on Slurm",
    "Submits a job array that runs COMMAND once for each shard, as 'parityctl shard' does, and a job that\n"
    "merges them into DIR/merged.parity. It waits for both; Ctrl-C cancels them. Running it again renders\n"
    "only the missing shards, and a larger N extends the reference. With --ref or --expected it exits with\n"
    "the verdict, and takes the options of compare and furnace.",
    1,
    INT_MAX,
    run,
};
