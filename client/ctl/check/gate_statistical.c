/* compare and furnace: the command's batches must converge to a reference, or to a constant. */
#include <inttypes.h>

#include "base/util.h"
#include "client/ctl/check/batched.h"
#include "client/ctl/check/gate.h"
#include "client/ctl/check/reference.h"
#include "client/ctl/judge.h"
#include "client/ctl/launch/seeds.h"
#include "report/notes.h"
#include "report/result.h"

#define METHOD_UNSAID UINT32_MAX

static const struct cli_option *begin(struct suite_case *item, struct arena *arena, bool compares)
{
    struct statistical_settings *settings = item->settings = arena_allocate(arena, sizeof *settings);
    question_settings_init(&settings->asked);
    question_settings_allow_picture(&settings->asked, &settings->sides.expected_path);
    question_settings_omit(&settings->asked, compares ? "expected" : "paired");
    settings->asked.question.method = METHOD_UNSAID;
    settings->rounds.extension = DEFAULT_EXTENSION;
    struct cli_option batches[BATCH_OPTIONS], reference[REFERENCE_OPTIONS] = {{NULL}};
    batch_options(&settings->sides.files, batches);
    if (compares)
        reference_options(&settings->sides.ref, reference);
    const struct cli_option own[] = {
        {"output", "PATH", option_text, &item->output},
        {"max-batches", "", option_count, &settings->max_batches},
        {"batches", "", option_count, &settings->rounds.most},
        {"batch-timeout", "", option_positive, &settings->rounds.batch_timeout},
        {"extension", "", option_extension, &settings->rounds.extension},
        exact_option(&settings->sides.files),
        {compares ? "reference" : NULL, "PATH", option_text, &item->stored},
        {"reference-command", "", option_text, &settings->reference_command},
        {NULL},
    };
    return OPTIONS_JOIN(arena, own, batches, reference, settings->asked.table);
}

static const struct cli_option *begin_compare(struct suite_case *item, struct arena *arena)
{
    return begin(item, arena, true);
}

static const struct cli_option *begin_furnace(struct suite_case *item, struct arena *arena)
{
    return begin(item, arena, false);
}

static int check_batched(const struct suite_case *item, struct error *err)
{
    const struct statistical_settings *settings = item->settings;
    const struct side_settings *sides = &settings->sides;
    const char *key = item->output                                        ? "output"
                      : settings->max_batches                             ? "max-batches"
                      : sides->files.running                              ? "running"
                      : sides->ref.running && settings->reference_command ? "ref-running"
                                                                          : NULL;
    if (!key || !settings->rounds.most)
        return PARITY_OK;
    return error_set(
        err, PARITY_EINVAL,
        "with 'batches', each run of the command writes one batch to {output}, so '%s' cannot apply", key);
}

static int settle(struct suite_case *item, struct arena *arena, struct error *err)
{
    struct statistical_settings *settings = item->settings;
    bool compares = item->gate == &gate_compare;
    if (settings->asked.question.method == METHOD_UNSAID)
        settings->asked.question.method = settings->rounds.most ? PARITY_SEQUENTIAL : PARITY_BLOCK;
    if (compares && !item->stored && !settings->reference_command)
        item->stored = arena_format(arena, "references/%s.parity", item->name);
    item->read_only = item->stored && reference_is_users_own(item->stored);
    if (item->read_only && settings->reference_command)
        return error_set(err, PARITY_EINVAL,
                         "%s is no state file, and --update must not replace it with what reference-command "
                         "renders; leave out one of the two keys",
                         item->stored);
    if (!item->read_only && !settings->reference_command &&
        (reference_is_one_picture(&settings->sides.ref) || settings->sides.ref.running))
        return error_set(
            err, PARITY_EINVAL,
            "the ref- keys say how to read pictures; name one as the reference, or give a reference-command");
    settings->sides.files.warmup = item->warmup;
    settings->sides.files.in_suite = true;
    /* Either command may write files. */
    struct question_settings maskless = {settings->asked.question};
    bool failed = check_batched(item, err) ||
                  question_settings_complete(&maskless, compares ? AS_FILES : NULL, AS_FILES, err) ||
                  sides_check(&maskless.question, &settings->sides, err);
    return failed ? err->code : PARITY_OK;
}

static int note_if_layered(const parity_layer_status *layer, void *layered)
{
    return *(bool *)layered |= strcmp(layer->name, PLAIN_LAYER) != 0 || layer->channels != PLANE_CHANNELS;
}

/* In the first release `layer` only chose from files, so it was no mistake beside plain pictures that were
 * streamed or stored. Returns whether it took such a name out of the question. */
static bool drop_idle_layer(struct trial *trial)
{
    parity_question *question = &trial->asked.question;
    const struct model *model = &trial->sides.model;
    bool layered = false;
    if (question->layer_count != 1 || (model->has_stand_in && !model->has_layers))
        return false;
    parity_list_layers(trial->client, trial->reference.job, note_if_layered, &layered);
    parity_list_layers(trial->client, trial->test.job, note_if_layered, &layered);
    if (layered)
        return false;
    if (!model->path[0])
        notes_add(trial->run->report.notes, "layer_unused", "command",
                  "it streamed one plain picture, which was judged in place of the layer '%s'",
                  question->layers[0]);
    question->layer_count = 0;
    return true;
}

/* Waits a moment. Finishes the command once it has ended, or has streamed enough. */
static bool poll_feed(struct trial *trial, struct feed *feed)
{
    if (!launch_is_running(feed->launch))
        return true;
    uint64_t most = trial->settings->max_batches;
    bool ended = process_poll(&feed->launch->process, POLL_MILLISECONDS);
    struct error err;
    if (feed_count(feed, &err) && err.code != PARITY_ENOJOB)
        return case_error(trial->run, &err);
    return ended || (most && feed->batches >= most) ? case_finish_command(trial->run, feed->launch) : true;
}

static enum news await_batches(void *context)
{
    struct trial *trial = context;
    struct feed *reference = &trial->reference, *test = &trial->test;
    uint64_t before = reference->batches + test->batches;
    if (!poll_feed(trial, reference) || !poll_feed(trial, test) ||
        (!launch_is_running(reference->launch) && !launch_is_running(test->launch)))
        return NEWS_END;
    return reference->batches + test->batches > before ? NEWS_BATCHES : NEWS_NONE;
}

static bool has_time_left(void *context)
{
    struct trial *trial = context;
    char note[48];
    snprintf(note, sizeof note, "%" PRIu64 " batches",
             (trial->test.launch ? trial->test : trial->reference).batches);
    return trial->inquiry.decided ||
           case_may_go_on(trial->run, trial->reference.batches + trial->test.batches ? note : NULL);
}

static bool start(struct trial *trial, struct feed *feed, struct launch *launch, uint32_t seed)
{
    struct arena *arena = &trial->run->arena;
    struct error err;
    return (!feed_attach(feed, launch, seed, arena, &err) && !launch_start(launch, arena, &err)) ||
           case_error(trial->run, &err);
}

static bool start_reference(struct trial *trial)
{
    struct case_run *run = trial->run;
    const struct suite_case *item = run->item;
    const char *own = trial->settings->reference_command;
    struct launch *launch =
        case_command(run, own ? "reference-command" : "command", own ? own : item->command,
                     !own && item->output ? item->output : case_file(run, "reference"));
    return start(trial, &trial->reference, launch,
                 seed_of_reference(item->seed, trial->asked.question.paired));
}

static bool start_commands(struct trial *trial)
{
    struct case_run *run = trial->run;
    const struct suite_case *item = run->item;
    if (run->blesses)
        return start_reference(trial);
    if (!reference_read(trial))
        return false;
    if (!item->stored && trial->settings->reference_command && !start_reference(trial))
        return false;
    const char *output = item->output ? item->output : case_file(run, "test");
    return start(trial, &trial->test, case_command(run, "command", item->command, output), item->seed);
}

static bool collect(struct trial *trial, struct feed *feed, const struct file_settings *files)
{
    struct error err;
    int code = feed_collect(feed, files, case_was_cut_short(trial->run), &err);
    bool its_fault = code == PARITY_ENOJOB || code == PARITY_EFORMAT || code == PARITY_EMISMATCH;
    return !code || case_conclude(trial->run, its_fault ? CASE_FAIL : CASE_ERROR, "%s", err.message);
}

/* Pushes what the commands wrote, and then asks for the layers by the names that those files gave them. */
static bool collect_both(struct trial *trial)
{
    const struct statistical_settings *settings = trial->settings;
    const struct reference_settings *ref = &settings->sides.ref;
    struct sides *sides = &trial->sides;
    sides->question = trial->asked.question;
    reference_lead_to_its_layer(trial);
    struct file_settings test = sides_test_files(sides, &settings->sides);
    test.notes = trial->run->report.notes;
    test.may_stand_in = trial->run->item->read_only || settings->reference_command;
    test.needs_counts =
        trial->needs_counts || (settings->reference_command && (ref->samples || ref->variance));
    struct file_settings reference = test;
    if (settings->reference_command) {
        reference = sides_reference_files(sides, &settings->sides);
        reference.notes = test.notes;
        reference.is_reference = reference_is_one_picture(ref);
    }
    if (!collect(trial, &trial->reference, &reference) || !collect(trial, &trial->test, &test))
        return false;
    sides_name_layers(sides);
    trial->asked.question.layers = sides->question.layers;
    trial->asked.question.layer_count = sides->question.layer_count;
    drop_idle_layer(trial);
    return true;
}

/* A renderer that writes one picture stumbles over {output}, which is a folder here. */
static void hint_at_batches(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct path_list made = {0};
    struct error none;
    const struct launch *launch = trial->test.launch ? trial->test.launch : trial->reference.launch;
    if (run->report.crashed && strcasestr(launch->line, "{output}") &&
        path_list_add_pictures(&made, launch->known.values[PLACE_OUTPUT], &none))
        run->report.summary =
            arena_format(&run->arena, "%s; {output} is a folder here, and a file only with the key 'batches'",
                         run->report.summary);
    path_list_finish(&made);
}

/* Returns whether there are batches to judge. */
static bool render(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct error err;
    int code = start_commands(trial) ? inquiry_follow(&trial->inquiry, &err) : PARITY_OK;
    if (code == PARITY_EMISMATCH && drop_idle_layer(trial))
        code = inquiry_follow(&trial->inquiry, &err);
    if (code)
        reference_blame(trial, &err);
    case_finish_command(run, trial->reference.launch);
    case_finish_command(run, trial->test.launch);
    hint_at_batches(trial);
    bool well = !run->report.summary && !interruption();
    return (well || case_was_cut_short(run)) && collect_both(trial);
}

static const char *reference_name(const struct trial *trial)
{
    return trial->run->item->stored ? trial->run->item->stored : "reference-command";
}

/* The map has every batch, those that came while the commands were being stopped too. Its figures
 * replace the verdict's own, so that the two agree; the first verdict stands whatever they say. */
static int draw_map(struct trial *trial, struct error *err)
{
    parity_question question = trial->asked.question;
    const char *path = case_file(trial->run, "map.png");
    struct accumulator *reference = NULL, *test = NULL;
    parity_result result = {.size = sizeof result};
    question.ref = question.ref ? reference_name(trial) : NULL;
    question.test = "command";
    bool failed = (question.ref && job_fetch(trial->client, trial->reference.job, &reference, err)) ||
                  job_fetch(trial->client, trial->test.job, &test, err) ||
                  judge_here((struct query){&question, reference ? reference : trial->inquiry.expected, test},
                             path, &result, err);
    accumulator_destroy(reference);
    accumulator_destroy(test);
    if (failed)
        return err->code;
    trial->run->report.picture = path;
    if (result.verdict == trial->result.verdict)
        trial->result = result;
    return PARITY_OK;
}

static void record_result(struct trial *trial)
{
    struct case_report *report = &trial->run->report;
    struct draft draft;
    FILE *out = draft_begin(&draft);
    struct error err;
    bool lacks_map =
        (trial->result.verdict != PARITY_PASS || case_was_cut_short(trial->run)) && draw_map(trial, &err);
    result_print(out, palette_for(out), &trial->result, reference_name(trial), "command",
                 trial->run->verbose);
    notes_print(out, report->notes);
    if (lacks_map)
        fprintf(out, "There is no heat map: %s\n", err.message);
    case_set_details(trial->run, draft_end(&draft, &trial->run->arena));
    report->result = result_json(&trial->result);
    if (json_array_size(report->notes))
        json_object_set(report->result, "notes", report->notes);
}

static void judge(struct trial *trial)
{
    static const enum case_status statuses[] = {
        [PARITY_PASS] = CASE_PASS, [PARITY_FAIL] = CASE_FAIL, [PARITY_UNDECIDED] = CASE_UNDECIDED};
    parity_result *result = &trial->result;
    struct error err;
    if (!trial->inquiry.decided && inquiry_ask(&trial->inquiry, &err)) {
        reference_blame(trial, &err);
        return;
    }
    result_rename_job(result, trial->reference.job, REFERENCE_ROLE);
    result_rename_job(result, trial->test.job, TEST_ROLE);
    record_result(trial);
    /* A log shows no details of a pass, and a warning may be why it passed. */
    const char *summary = result->summary;
    if (trial->unfinished && result->verdict == PARITY_UNDECIDED)
        summary = arena_format(&trial->run->arena, "%s: %s", trial->unfinished, summary);
    for (uint32_t i = 0; result->verdict == PARITY_PASS && i < result->warning_count; i++)
        summary = arena_format(&trial->run->arena, "%s; warning: %s", summary, result->warnings[i]);
    case_conclude(trial->run, statuses[result->verdict], "%s%s", summary,
                  result->verdict == PARITY_FAIL ? reference_doubt(trial) : "");
}

static struct feed feed_for(struct trial *trial, const char *role)
{
    struct case_run *run = trial->run;
    return (struct feed){trial->client, run->socket,
                         arena_format(&run->arena, "%s-%zu", role, run->number + 1)};
}

static void run_trial(struct trial *trial)
{
    struct case_run *run = trial->run;
    struct error err;
    trial->reference = feed_for(trial, "reference");
    trial->test = feed_for(trial, "test");
    trial->inquiry = (struct inquiry){.client = trial->client,
                                      .question = run->blesses ? NULL : &trial->asked.question,
                                      .result = &trial->result,
                                      .context = trial,
                                      .await = await_batches,
                                      .review = has_time_left};
    const char *reference = run->item->gate == &gate_compare ? trial->reference.job : NULL;
    if (question_settings_complete(&trial->asked, reference, trial->test.job, &err))
        case_error(run, &err);
    else if ((trial->settings->rounds.most ? render_batches : render)(trial))
        (run->blesses ? reference_bless : judge)(trial);
    sides_finish(&trial->sides);
    question_settings_finish(&trial->asked);
    /* The daemon serves the whole suite. Either job may not exist. */
    parity_drop(trial->client, trial->reference.job);
    parity_drop(trial->client, trial->test.job);
}

static void run_case(struct case_run *run)
{
    const struct statistical_settings *settings = run->item->settings;
    const struct suite_case *item = run->item;
    if (item->stored && !item->read_only && !run->blesses && !case_stored_is_usable(run, "reference"))
        return;
    struct trial trial = {run, settings, .asked = {settings->asked.question, settings->asked.mask_path},
                          .result.size = sizeof trial.result};
    parity_options options = PARITY_OPTIONS_INIT;
    struct error err;
    options.socket = run->socket;
    if (library_error(parity_connect(&options, &trial.client), &err))
        case_error(run, &err);
    else
        run_trial(&trial);
    parity_close(trial.client);
}

const struct gate gate_compare = {"compare", .needs_daemon = true, .begin = begin_compare, .settle = settle,
                                  .run = run_case};
const struct gate gate_furnace = {"furnace", .needs_daemon = true, .begin = begin_furnace, .settle = settle,
                                  .run = run_case};
