#include <math.h>

#include "client/ctl/judge.h"
#include "client/ctl/launch/option_tables.h"
#include "client/ctl/launch/signals.h"
#include "client/ctl/question.h"
#include "client/ctl/run/kept.h"
#include "client/ctl/run/view.h"

#define DEFAULT_BATCHES 1000
#define CHECKPOINT_SECONDS 60.0
#define EXIT_SKIP_COMMIT 125 /* git bisect's */

struct run {
    struct ctl *ctl;
    struct arena arena;
    struct question_settings asked;
    struct side_settings files;
    struct sides sides;
    struct rounds rounds;
    const char *ref, *map_path;
    struct kept kept_ref, kept_test;
    double kept_at;
    bool bisects;
    struct run_view view;
    parity_result result;
};

static int parse(struct run *run)
{
    struct rounds *rounds = &run->rounds;
    struct round_settings *settings = &rounds->settings;
    struct cli_option batches[BATCH_OPTIONS], reference[REFERENCE_OPTIONS];
    batch_options(&run->files.files, batches);
    reference_options(&run->files.ref, reference);
    const struct cli_option own[] = {
        {"command", "CMD", option_text, &rounds->test.model.line, "renders one batch of the test"},
        {"ref-command", "CMD", option_text, &rounds->ref.model.line, "renders one batch of the reference"},
        {"ref", "REF", option_text, &run->ref, "or the reference as a .parity file, a folder or a picture"},
        {"jobs", "N", option_count, &settings->jobs, "commands to run at once (default: 1)"},
        {"max-batches", "N", option_count, &settings->most,
         "give up after this many of each side (default: 1000)"},
        {"timeout", "S", option_positive, &settings->timeout, "give up after this many seconds"},
        {"batch-timeout", "S", option_positive, &settings->batch_timeout,
         "a command that takes longer hangs (default: by its earlier runs)"},
        {"seed", "N", option_u32, &settings->seed, "picks the series of seeds (default: 1)"},
        {"extension", "EXT", option_extension, &settings->extension,
         "of {output} (default: " DEFAULT_EXTENSION ")"},
        {"keep", "FILE", option_text, &run->kept_test.path,
         "keep the test's batches in this .parity file, and go on from it"},
        {"ref-keep", "FILE", option_text, &run->kept_ref.path, "the same for the reference's"},
        {"bisect", NULL, option_bool, &run->bisects,
         "exit 125 if undecided or on an error, for git bisect run"},
        map_option(&run->map_path),
        verbose_option(&run->ctl->verbose),
        exact_option(&run->files.files),
        *options_find((const struct cli_option *const[]){batches, NULL}, "spp"),
        {NULL},
    };
    question_settings_init(&run->asked);
    question_settings_allow_picture(&run->asked, &run->files.expected_path);
    run->asked.question.method = PARITY_SEQUENTIAL;
    return ctl_parse(run->ctl, OPTIONS_JOIN(&run->arena, own, reference), run->asked.table);
}

static const char *find_mistake(const struct run *run)
{
    const struct rounds *rounds = &run->rounds;
    const char *ref_command = rounds->ref.model.line, *kept_ref = run->kept_ref.path,
               *kept_test = run->kept_test.path;
    if (!rounds->test.model.line && (!kept_ref || kept_test || run->bisects || run->map_path))
        return "give --command 'CMD', which renders one batch with the seed {seed} into the file {output}";
    if (!rounds->test.model.line && !rounds->settings.most)
        return "to render a reference alone, say how many batches with --max-batches";
    if ((ref_command != NULL) + (run->ref != NULL) + !isnan(run->asked.question.expected[0]) != 1)
        return "give one of --ref-command, --ref and --expected, to say what the picture should be";
    if (ref_command && run->files.ref.running)
        return "--ref-running is for a folder; --ref-command renders one batch each time";
    if (kept_ref && (!ref_command || reference_is_one_picture(&run->files.ref)))
        return "--ref-keep is for the batches of a --ref-command";
    if (kept_test && run->files.files.exact)
        return "--keep is for batches, and --exact makes one finished picture";
    if (kept_test && run->bisects)
        return "--keep would mix the batches of several commits; with --bisect, only --ref-keep can be used";
    if (run->asked.question.method == PARITY_BLOCK && !rounds->settings.most)
        return "the block method looks once, so say after how many batches with --max-batches";
    return NULL;
}

static int check_request(struct run *run, struct error *err)
{
    const char *mistake = find_mistake(run), *other = run->ref ? run->ref : run->kept_ref.path,
               *kept = run->kept_test.path;
    if (mistake)
        return error_set(err, PARITY_EINVAL, "%s", mistake);
    if (run->rounds.settings.jobs > LIMIT_RUN_JOBS)
        return error_set(err, PARITY_ELIMIT, "--jobs may be at most %u", LIMIT_RUN_JOBS);
    if (kept && other && strcmp(canonical_path(kept, &run->arena), canonical_path(other, &run->arena)) == 0)
        return error_set(err, PARITY_EINVAL, "%s cannot hold both the reference and the test", kept);
    bool failed = check_map_path(run->map_path, run->asked.mask_path, err) ||
                  (run->map_path && check_writable(run->map_path, err));
    return failed ? err->code : PARITY_OK;
}

/* No side is a job here, so a bare word is a path too. */
static int read_sides(struct run *run, struct error *err)
{
    const char *ref =
        run->ref && !operand_is_path(run->ref) ? arena_format(&run->arena, "./%s", run->ref) : run->ref;
    const char *ref_command = run->rounds.ref.model.line;
    parity_question *question = &run->asked.question;
    run->files.files.notes = run->ctl->notes;
    if (question_settings_complete(&run->asked, ref_command ? AS_FILES : ref, AS_FILES, err) ||
        sides_check(question, &run->files, err))
        return err->code;
    run->sides = (struct sides){*question};
    if ((ref || run->files.expected_path) &&
        sides_read_reference(&run->sides, question, &run->files, NULL, err))
        return err->code;
    run->sides.question.ref = ref_command ? REFERENCE_ROLE : run->ref;
    run->sides.question.test = TEST_ROLE;
    bool failed = kept_load(&run->kept_ref, ref_command, &run->sides, &run->arena, err) ||
                  kept_load(&run->kept_test, run->rounds.test.model.line, &run->sides, &run->arena, err);
    return failed ? err->code : PARITY_OK;
}

static int save_kept(struct run *run, struct error *err)
{
    run->kept_at = run->rounds.elapsed;
    int of_ref = kept_save(&run->kept_ref, err), of_test = kept_save(&run->kept_test, err);
    return of_test ? of_test : of_ref;
}

static void show(void *context)
{
    struct run *run = context;
    struct error err;
    run_view_progress(&run->view, &run->rounds);
    if (run->rounds.elapsed > run->kept_at + CHECKPOINT_SECONDS && save_kept(run, &err))
        fprintf(stderr, "parityctl: warning: %s\n", err.message);
}

static int prepare(struct run *run, struct error *err)
{
    struct rounds *rounds = &run->rounds;
    const struct renderer *unfit;
    if (parse(run) || check_request(run, err) || read_sides(run, err))
        return err->code;
    rounds->settings.may_despair = !rounds->settings.most;
    rounds->settings.most = rounds->settings.most ? rounds->settings.most : DEFAULT_BATCHES;
    rounds->result = rounds->test.model.line ? &run->result : NULL;
    interruption_catch();
    if (make_work_folder(temporary_folder(), "parity-run", &run->arena, &rounds->folder, err))
        return err->code;
    if (!rounds_prepare(rounds, &unfit, err))
        return PARITY_OK;
    return error_prefix(err, "cannot go on from %s, so remove it or name another file",
                        (unfit->is_reference ? run->kept_ref : run->kept_test).path);
}

static int draw_map(struct run *run, struct error *err)
{
    parity_question titled = run->rounds.asked;
    parity_result same = {.size = sizeof same};
    titled.ref = run->rounds.ref.model.line ? "command" : titled.ref;
    titled.test = "command";
    return judge_here((struct query){&titled, run->sides.ref, run->sides.test}, run->map_path, &same, err);
}

static enum exit_status render(struct run *run, struct error *err)
{
    struct rounds *rounds = &run->rounds;
    struct error unsaved;
    int code = rounds_run(rounds, err);
    /* Batches that repeat one another are not worth keeping. */
    if (code == PARITY_EEXIST && rounds->culprit)
        (rounds->culprit->renderer->is_reference ? &run->kept_ref : &run->kept_test)->path = NULL;
    bool is_unsaved = save_kept(run, &unsaved);
    if (is_unsaved)
        fprintf(stderr, "parityctl: %s\n", unsaved.message);
    if (rounds->culprit)
        run_view_culprit(run->ctl, rounds);
    if (code)
        return EXIT_ERROR;
    bool lacks_map = run->map_path && rounds->has_result && draw_map(run, &unsaved);
    if (lacks_map)
        fprintf(stderr, "parityctl: %s\n", unsaved.message);
    enum exit_status status = rounds->result ? run_view_result(run->ctl, rounds)
                                             : run_view_reference(run->ctl, rounds, run->kept_ref.path);
    return is_unsaved || lacks_map ? EXIT_ERROR : status;
}

static enum exit_status run_command(struct ctl *ctl)
{
    struct run run = {ctl, .kept_ref.side = &run.sides.ref, .kept_test.side = &run.sides.test};
    run.rounds = (struct rounds){{.jobs = 1, .timeout = INFINITY, .seed = 1, .extension = DEFAULT_EXTENSION},
                                 &run.files,
                                 &run.sides,
                                 .ref.model.key = "reference's command",
                                 .test.model.key = "command",
                                 .show = show,
                                 .context = &run};
    /* Known before parsing, so that a usage error does not condemn a commit. */
    for (int i = 1; i < ctl->argc; i++)
        run.bisects |= strcmp(ctl->argv[i], "--bisect") == 0;
    enum exit_status status = prepare(&run, &ctl->err) ? EXIT_ERROR : render(&run, &ctl->err);
    ctl->unsure_status = run.bisects ? EXIT_SKIP_COMMIT : 0;
    rounds_finish(&run.rounds);
    if (run.rounds.folder)
        remove_tree(run.rounds.folder);
    sides_finish(&run.sides);
    question_settings_finish(&run.asked);
    arena_finish(&run.arena);
    return status;
}

const struct command command_run = {
    "run",
    "--command CMD --ref-command CMD [OPTION]...\n"
    "--command CMD --ref REF [OPTION]...\n"
    "--command CMD --expected X|FILE [OPTION]...\n"
    "--ref-command CMD --ref-keep FILE --max-batches N",
    "render with an unmodified renderer, until there is a verdict",
    "Runs each command through the shell, once for each batch. It must render with the seed {seed}, and\n"
    "write one linear picture to the file {output}. {batch} counts from 0. No daemon is needed.\n\n"
    "  parityctl run --ref-command 'pbrt --seed {seed} --outfile {output} path.pbrt' \\\n"
    "                --command     'pbrt --seed {seed} --outfile {output} bdpt.pbrt'\n\n"
    "It stops at the first verdict, by the sequential method unless --method says otherwise. At a limit,\n"
    "or on Ctrl-C, it is undecided (exit 3). A command that fails, hangs, writes nothing or ignores its\n"
    "seed is an error (exit 2). Without --command it only renders a reference, for later runs.",
    0,
    0,
    run_command,
};
